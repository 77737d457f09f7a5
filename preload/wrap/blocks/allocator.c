#include "preload/wrap/blocks/allocator.h"

#include <dlfcn.h>
#include <string.h>

#include "preload/heap/heap.h"
#include "preload/wrap/call/next.h"

typedef uintptr_t allocating(uintptr_t a, uintptr_t b, uintptr_t c);

static uintptr_t code_start, code_bytes;

INLINE uintptr_t call_real(enum catalog_id symbol, uintptr_t a, uintptr_t b, uintptr_t c)
{
    return ((allocating *)op_displaced[symbol])(a, b, c);
}

static NOINLINE uintptr_t follow(uintptr_t a, uintptr_t b, enum catalog_id symbol, uint64_t size)
{
    uintptr_t block = call_real(symbol, a, b, 0);
    if (LIKELY(block))
        heap_allocated(symbol, block, size);
    return block;
}

/* Words that a function does not take are passed on, which costs nothing. A product that overflows
 * makes the call fail. */
#define ALLOCATES(name, size)                                                                      \
    static uintptr_t follow_##name(uintptr_t a, uintptr_t b, uintptr_t c)                          \
    {                                                                                              \
        return sampling_passes(size) ? call_real(CATALOG_##name, a, b, c)                          \
                                     : follow(a, b, CATALOG_##name, size);                         \
    }
ALLOCATES(malloc, a)
ALLOCATES(calloc, (a * b))
ALLOCATES(aligned_alloc, b)
ALLOCATES(memalign, b)
ALLOCATES(valloc, a)
ALLOCATES(pvalloc, a)

static uintptr_t follow_posix_memalign(uintptr_t place, uintptr_t alignment, uintptr_t size)
{
    uintptr_t error = call_real(CATALOG_posix_memalign, place, alignment, size);
    if (!(int)error && *(const uintptr_t *)place && !sampling_passes(size))
        heap_allocated(CATALOG_posix_memalign, *(const uintptr_t *)place, size);
    return error;
}

static NOINLINE uintptr_t free_followed(uintptr_t block)
{
    heap_freeing(block);
    return call_real(CATALOG_free, block, 0, 0);
}

static uintptr_t follow_free(uintptr_t block, uintptr_t b, uintptr_t c)
{
    return sampling_may_follow(block) ? free_followed(block) : call_real(CATALOG_free, block, b, c);
}

/* It counts as a free and then an allocation. No new block for a size of 0 means a free alone. */
INLINE uintptr_t resize(enum catalog_id symbol, uintptr_t old, uintptr_t b, uintptr_t c,
                        uint64_t size)
{
    struct block taken = sampling_may_follow(old) ? heap_withdraw(old) : (struct block){0};
    uintptr_t block = call_real(symbol, old, b, c);
    if (taken.owner)
        heap_settle(old, taken, block || !size);
    if (block && !sampling_passes(size))
        heap_allocated(symbol, block, size);
    return block;
}

static uintptr_t follow_realloc(uintptr_t old, uintptr_t size)
{
    return resize(CATALOG_realloc, old, size, 0, size);
}

static uintptr_t follow_reallocarray(uintptr_t old, uintptr_t count, uintptr_t each)
{
    uint64_t size;
    return resize(CATALOG_reallocarray, old, count, each,
                  __builtin_mul_overflow(count, each, &size) ? UINT64_MAX : size);
}

static void displace(enum catalog_id symbol, void *stand_in)
{
    if ((op_displaced[symbol] = next_of(symbol)))
        __atomic_store_n(&op_definitions[symbol], stand_in, __ATOMIC_RELAXED);
}

/* The first wrapped call of a process comes before its second thread: pthread_create allocates. */
void allocator_follow(void)
{
    static bool is_done;
    if (__atomic_exchange_n(&is_done, true, __ATOMIC_RELAXED))
        return;
    struct dl_find_object found;
    if (!_dl_find_object(next_of(CATALOG_malloc), &found)) {
        code_start = (uintptr_t)found.dlfo_map_start;
        code_bytes = (uintptr_t)found.dlfo_map_end - code_start;
    }
    /* glibc's own calls realloc, through the wrapper. */
    const char *library = next_library(CATALOG_reallocarray);
    if (library && strcmp(library, "libc.so.6") != 0)
        displace(CATALOG_reallocarray, follow_reallocarray);
    displace(CATALOG_free, follow_free);
    displace(CATALOG_realloc, follow_realloc);
    displace(CATALOG_malloc, follow_malloc);
    displace(CATALOG_calloc, follow_calloc);
    displace(CATALOG_posix_memalign, follow_posix_memalign);
    displace(CATALOG_aligned_alloc, follow_aligned_alloc);
    displace(CATALOG_memalign, follow_memalign);
    displace(CATALOG_valloc, follow_valloc);
    displace(CATALOG_pvalloc, follow_pvalloc);
}

bool allocator_has_code(uintptr_t address)
{
    return address - code_start < code_bytes;
}
