#include "preload/wrap/effects/mapping_calls.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/reserve.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/effects/lock_all.h"

struct span {
    uintptr_t start, end;
};

static struct span profile_span(void)
{
    uintptr_t start = (uintptr_t)mapping_store.header, page = getauxval(AT_PAGESZ);
    return (struct span){start, (start + mapping_store.mapped_bytes + page - 1) & -page};
}

/* The kernel refuses a range that starts inside a page or wraps around. */
static bool touches_first(uint64_t bytes, long address, long size)
{
    uintptr_t start = (uintptr_t)address, end = start + (uintptr_t)size;
    uintptr_t ours = (uintptr_t)mapping_store.header;
    return start < ours + bytes && end > ours && end > start &&
           !(start & (getauxval(AT_PAGESZ) - 1));
}

/* The mapping must not grow into a range while the program acts on that. */
static bool touches_profile(long address, long size)
{
    if (UNLIKELY(touches_first(mapping_store.limit_bytes, address, size)))
        window_reach_all(&mapping_store);
    return touches_first(mapping_store.mapped_bytes, address, size);
}

/* Makes a call on the parts of its range that lie below and above the profile. */
static long call_around(enum catalog_id symbol, long address, long size, long c, long d)
{
    struct span ours = profile_span();
    uintptr_t start = (uintptr_t)address, end = start + (uintptr_t)size;
    wrap_function *real = next_of(symbol);
    int result = 0;
    if (start < ours.start)
        result = (int)real(address, (long)(ours.start - start), c, d, 0, 0);
    if (!result && end > ours.end)
        result = (int)real((long)ours.end, (long)(end - ours.end), c, d, 0, 0);
    return result;
}

#define AROUND(name)                                                                               \
    static long name##_around(WORDS)                                                               \
    {                                                                                              \
        (void)e, (void)f;                                                                          \
        return call_around(CATALOG_##name, a, b, c, d);                                            \
    }
AROUND(munmap)
AROUND(mprotect)
AROUND(pkey_mprotect)
AROUND(madvise)

static void shrink_below(long address)
{
    uintptr_t ours = (uintptr_t)mapping_store.header;
    if ((uintptr_t)address > ours)
        reserve_shrink(((uintptr_t)address - ours) / 2);
}

/* The program is about to put memory of its own at `address`, or to move what is there. */
static void give_way(struct wrap_call *call, long address, long size)
{
    if (!call->ready || !touches_profile(address, size))
        return;
    shrink_below(address);
    if (!touches_profile(address, size))
        return;
    gap_note(GAP_UNTRACED_PROCESS, "mapping over the profile",
             "a process took the profile's addresses: its later calls are not counted until exec");
    ending_abandon();
    call->ready = false;
}

void mapping_calls_note_mapped(uintptr_t address)
{
    const uintptr_t near_bytes = (uintptr_t)128 << 30;
    if (UNLIKELY(address - (uintptr_t)mapping_store.header < near_bytes))
        window_reach_all(&mapping_store);
}

wrap_function *mapping_calls_divert(struct wrap_call *call)
{
    const long *arguments = call->arguments;
    if (!call->ready)
        return NULL;
    if (call->probe.op == CATALOG_mlockall)
        return lock_all_divert(call);
    if (call->probe.op == CATALOG_mremap && arguments[3] & MREMAP_FIXED)
        give_way(call, arguments[4], arguments[2]);
    if (LIKELY(!touches_profile(arguments[0], arguments[1])))
        return NULL;
    switch (call->probe.op) {
    case CATALOG_munmap:
        return munmap_around;
    case CATALOG_mprotect:
        return mprotect_around;
    case CATALOG_pkey_mprotect:
        return pkey_mprotect_around;
    case CATALOG_madvise:
        return madvise_around;
    case CATALOG_mmap:
        if (arguments[3] & MAP_FIXED_NOREPLACE)
            shrink_below(arguments[0]);
        else if (arguments[3] & MAP_FIXED)
            give_way(call, arguments[0], arguments[1]);
        return NULL;
    case CATALOG_mremap:
        give_way(call, arguments[0], arguments[1]);
        return NULL;
    default:
        return NULL;
    }
}
