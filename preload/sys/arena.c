#include "preload/sys/arena.h"

#include <linux/mman.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/sys/apart.h"
#include "preload/sys/mapped_list.h"

enum { FIRST_BYTES = 256 << 10, CHUNK_BYTES = 1 << 20, CHUNK_HEADER = 64 };

struct chunk {
    size_t used, size; /* of the bytes after the header */
};

/* Serves most programs with no mmap at all. */
static _Alignas(CHUNK_HEADER) char first_chunk[CHUNK_HEADER + FIRST_BYTES];
static struct chunk *current;

void *arena_map(size_t size)
{
    void *block = apart_map(size);
    if (block)
        mapped_list_add((uintptr_t)block, size);
    return block;
}

static struct chunk *current_chunk(void)
{
    /* Pairs with the release in add_chunk(): the chunk has its size. */
    struct chunk *chunk = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    if (chunk)
        return chunk;
    chunk = (struct chunk *)first_chunk;
    __atomic_store_n(&chunk->size, FIRST_BYTES, __ATOMIC_RELAXED);
    return chunk;
}

static bool add_chunk(size_t size)
{
    struct chunk *chunk = arena_map(CHUNK_HEADER + size);
    if (!chunk)
        return false;
    chunk->size = size;
    /* Pairs with the acquire in current_chunk(). */
    __atomic_store_n(&current, chunk, __ATOMIC_RELEASE);
    return true;
}

static void *take(struct chunk *chunk, size_t size)
{
    size_t mask = size % 64 ? 15 : 63;
    size_t used = __atomic_load_n(&chunk->used, __ATOMIC_RELAXED), start;
    do {
        start = (used + mask) & ~mask;
        if (start > chunk->size || size > chunk->size - start)
            return NULL;
    } while (!__atomic_compare_exchange_n(&chunk->used, &used, start + size, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    return (char *)chunk + CHUNK_HEADER + start;
}

/* A program's first calls make many small blocks, and read some before they write them. Large ones
 * are often used in part only. */
static void populate_ahead(char *block, size_t size)
{
    enum { AHEAD_BYTES = 16 << 10, BYTES_OF_START = 8 << 10 };
    static size_t populated = BYTES_OF_START;
    size_t offset = (uintptr_t)block - (uintptr_t)first_chunk;
    if (size >= AHEAD_BYTES || offset > FIRST_BYTES - AHEAD_BYTES ||
        offset + size <= __atomic_load_n(&populated, __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&populated, offset + AHEAD_BYTES, __ATOMIC_RELAXED);
    arena_populate(block, AHEAD_BYTES);
}

void *arena_claim(size_t size)
{
    for (;;) {
        void *block = take(current_chunk(), size);
        if (block) {
            populate_ahead(block, size);
            return block;
        }
        if (size > CHUNK_BYTES / 4)
            return arena_map(size);
        if (!add_chunk(CHUNK_BYTES - CHUNK_HEADER))
            return NULL;
    }
}

void arena_populate(void *block, size_t size)
{
    enum { PAGE = 4096, LEAST_BYTES = 2 * PAGE + 1 };
    size_t before = (uintptr_t)block % PAGE;
    if (block && size >= LEAST_BYTES)
        KERNEL(madvise, (char *)block - before, before + size, MADV_POPULATE_WRITE);
}

void *arena_claim_dense(size_t size)
{
    void *block = arena_claim(size);
    arena_populate(block, size);
    return block;
}

void *arena_once(void *slot, size_t size)
{
    void *block = arena_peek(slot);
    if (block)
        return block;
    void *made = arena_claim(size);
    /* Pairs with the acquire in arena_peek(). */
    bool won = __atomic_compare_exchange_n((void **)slot, &block, made, false, __ATOMIC_RELEASE,
                                           __ATOMIC_ACQUIRE);
    return won ? made : block;
}

char *arena_copy(const char *bytes, size_t size)
{
    char *copy = arena_claim(size + 1);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

void arena_reserve(size_t size)
{
    const struct chunk *chunk = current_chunk();
    if (chunk->size - __atomic_load_n(&chunk->used, __ATOMIC_RELAXED) < size)
        add_chunk(2 * size);
}
