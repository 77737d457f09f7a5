#include "preload/runtime/reserve.h"

#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/profile/mapping.h"
#include "preload/runtime/runtime.h"

enum { SPARE_BYTES = 256 << 10, LARGEST_PAGE = 64 << 10 };

/* A range of offsets in the mapping. */
struct range {
    uint64_t start, end;
};

static THREAD_LOCAL struct range hidden;
/* limit_bytes while a range is hidden, and before. */
static THREAD_LOCAL uint64_t lowered_limit, usual_limit;

static char *start_of(struct range range)
{
    return (char *)mapping_store.header + range.start;
}

/* Stops this process from using the mapping beyond `bytes`, and returns the part that this frees,
 * which ends at 0 if there is none. */
static struct range vacate_beyond(uint64_t bytes)
{
    uint64_t used = SHARED(mapping_store.header->used_bytes), limit = mapping_store.limit_bytes;
    if (used > limit || used < mapping_store.claimed_bytes)
        return (struct range){0};
    bytes = ((bytes > used ? bytes : used) + SPARE_BYTES) & ~(uint64_t)(LARGEST_PAGE - 1);
    if (bytes >= limit || !runtime_owns_memory())
        return (struct range){0};
    /* The limit first: window_reach() must not grow back into what is given up. */
    window_limit(&mapping_store, bytes);
    uint64_t mapped = SHARED(mapping_store.mapped_bytes);
    while (bytes < mapped &&
           !__atomic_compare_exchange_n(&mapping_store.mapped_bytes, &mapped, bytes, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
    return bytes < mapped ? (struct range){bytes, mapped} : (struct range){0};
}

static void unmap(struct range range)
{
    if (range.end)
        KERNEL(munmap, start_of(range), range.end - range.start);
}

bool reserve_shrink(uint64_t bytes)
{
    struct range range = vacate_beyond(bytes);
    unmap(range);
    return range.end;
}

void reserve_hide(void)
{
    usual_limit = mapping_store.limit_bytes;
    struct range range = vacate_beyond(SPARE_BYTES);
    lowered_limit = mapping_store.limit_bytes;
    if (range.end && !KERNEL(mprotect, start_of(range), range.end - range.start, PROT_NONE))
        hidden = range;
    else
        unmap(range);
}

static void show_hidden(void)
{
    struct range range = hidden;
    if (!range.end)
        return;
    hidden = (struct range){0};
    uint64_t bytes = range.end - range.start, mapped = range.start;
    /* Another thread may have shrunk the mapping meanwhile. */
    if (KERNEL(munlock, start_of(range), bytes) ||
        KERNEL(mprotect, start_of(range), bytes, PROT_READ | PROT_WRITE) ||
        !__atomic_compare_exchange_n(&mapping_store.mapped_bytes, &mapped, range.end, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        unmap(range);
}

void reserve_show(void)
{
    show_hidden();
    __atomic_compare_exchange_n(&mapping_store.limit_bytes, &lowered_limit, usual_limit, false,
                                __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}
