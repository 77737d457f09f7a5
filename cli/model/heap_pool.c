#include "cli/model/heap_pool.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/term/message.h"

/* A pool past this size spends much of its time on page faults, so it goes on in huge pages. */
enum { LARGE_POOL_BYTES = 32 << 20, SLAB_BYTES = 16 << 20 };

struct block {
    struct block *next;
    size_t pool_bytes;       /* of this block and those after it */
    size_t slab_bytes, used; /* if it is a slab, which is mapped and serves many requests */
    char bytes[];
};

static struct block *map_slab(size_t size)
{
    struct block *slab =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab == MAP_FAILED)
        return NULL;
    madvise(slab, size, MADV_HUGEPAGE);
    slab->slab_bytes = size;
    return slab;
}

/* One request for all of a block's pages costs less than a fault for each, or two where a hash
 * table reads a page before it writes it. Kernels before 5.14 refuse, which does no harm. */
static struct block *allocate(size_t size)
{
    enum { FEW_PAGES = 8 };
    size_t page = (size_t)getpagesize();
    char *bytes = calloc(1, size);
    if (bytes && size >= FEW_PAGES * page)
        madvise(bytes - (uintptr_t)bytes % page, size, MADV_POPULATE_WRITE);
    return (struct block *)bytes;
}

static struct block *add_block(struct pool *pool, size_t size)
{
    struct block *next = pool->context;
    size_t pool_bytes = next ? next->pool_bytes : 0;
    struct block *block = pool_bytes < LARGE_POOL_BYTES
                              ? allocate(size)
                              : map_slab(size > SLAB_BYTES ? size : SLAB_BYTES);
    if (!block) {
        message("out of memory");
        exit(EXIT_FAILURE);
    }
    block->next = next;
    block->pool_bytes = pool_bytes + size;
    return pool->context = block;
}

static void *grow(struct pool *pool, size_t size)
{
    struct block *block = pool->context;
    if (!block || sizeof *block + block->used + size > block->slab_bytes)
        block = add_block(pool, sizeof *block + size);
    block->used += size;
    return block->bytes + block->used - size;
}

struct pool heap_pool(void)
{
    return (struct pool){.grow = grow};
}

void heap_pool_free(struct pool *pool)
{
    for (struct block *block = pool->context, *next; block; block = next) {
        next = block->next;
        if (block->slab_bytes)
            munmap(block, block->slab_bytes);
        else
            free(block);
    }
    *pool = heap_pool();
}
