#include "preload/wrap/blocks/anonymous.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "preload/heap/heap.h"
#include "preload/profile/run_settings.h"
#include "preload/wrap/blocks/allocator.h"
#include "preload/wrap/call/next.h"

static uintptr_t end_of(long start, long size)
{
    uintptr_t page = getauxval(AT_PAGESZ);
    return ((uintptr_t)start + (uintptr_t)size + page - 1) & -page;
}

/* The kernel refuses any other. */
static bool is_range(long start, long size)
{
    return end_of(start, 0) == (uintptr_t)start && end_of(start, size) > (uintptr_t)start;
}

/* A mapping without access only reserves addresses. Any new one ends what was there. */
static long follow_mmap(WORDS)
{
    long start = ((wrap_function *)next_of(CATALOG_mmap))(a, b, c, d, e, f);
    if (start == -1)
        return start;
    heap_unmapping((uintptr_t)start, end_of(start, b));
    if (d & MAP_ANONYMOUS && (int)c != PROT_NONE)
        heap_mapped(CATALOG_mmap, (uintptr_t)start, end_of(start, b));
    return start;
}

/* Once the call is made, another thread can be given the same addresses. */
static long follow_munmap(WORDS)
{
    if (is_range(a, b))
        heap_unmapping((uintptr_t)a, end_of(a, b));
    return ((wrap_function *)next_of(CATALOG_munmap))(a, b, c, d, e, f);
}

static long follow_mremap(WORDS)
{
    struct mapping_range old = {0};
    if (is_range(a, b))
        old = heap_withdraw_range((uintptr_t)a, end_of(a, b));
    long start = ((wrap_function *)next_of(CATALOG_mremap))(a, b, c, d, e, f);
    heap_settle_range(old, start != -1 && !(d & MREMAP_DONTUNMAP));
    if (start == -1)
        return start;
    heap_unmapping((uintptr_t)start, end_of(start, c));
    if (old.owner)
        heap_mapped(CATALOG_mremap, (uintptr_t)start, end_of(start, c));
    return start;
}

wrap_function *anonymous_stand_in(const struct wrap_call *call)
{
    /* What the allocator maps is counted as the blocks that it hands out. */
    if (!run_settings.heap || !call->ready || allocator_has_code(call->probe.site))
        return NULL;
    switch (call->probe.op) {
    case CATALOG_mmap:
        return follow_mmap;
    case CATALOG_munmap:
        return follow_munmap;
    case CATALOG_mremap:
        return follow_mremap;
    default:
        return NULL;
    }
}
