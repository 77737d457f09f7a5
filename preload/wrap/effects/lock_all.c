#include "preload/wrap/effects/lock_all.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/base/kernel.h"
#include "preload/profile/mapping.h"
#include "preload/runtime/reserve.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/wrap/call/next.h"

extern HIDDEN const char __ehdr_start[], _end[];

enum { SHARE_OF_LIMIT = 16, OUR_RANGES = 2 };

struct range {
    uintptr_t start, end;
};

/* One pass over the mappings that are not cprof's. */
struct walk {
    struct range ours[OUR_RANGES]; /* the lower first */
    bool locks;
    int lock_flags;
    bool ran, finished;
    uint64_t bytes;
};

static void take(struct walk *walk, uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return;
    walk->bytes += end - start;
    /* Like mlockall(), this passes over pages that cannot be read in. */
    if (walk->locks)
        KERNEL(mlock2, start, end - start, walk->lock_flags);
}

/* The library's zeroed data can be one mapping with a neighbour's. */
static void take_around_ours(struct walk *walk, struct range range)
{
    for (const struct range *ours = walk->ours; ours < walk->ours + OUR_RANGES; ours++) {
        take(walk, range.start, range.end < ours->start ? range.end : ours->start);
        range.start = range.start > ours->end ? range.start : ours->end;
    }
    take(walk, range.start, range.end);
}

/* Each line of the file begins "START-END ", in hexadecimal. */
static void walk_mappings(void *context)
{
    struct walk *walk = context;
    long fd = KERNEL(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC), size;
    struct range range = {0};
    uintptr_t *field = &range.start;
    for (char block[256]; (size = KERNEL(read, fd, block, sizeof block)) > 0;) {
        for (const char *at = block; at < block + size; at++) {
            if (*at == '\n') {
                take_around_ours(walk, range);
                range = (struct range){0};
                field = &range.start;
            } else if (field && (*at == '-' || *at == ' ')) {
                field = *at == '-' ? &range.end : NULL;
            } else if (field) {
                *field = *field << 4 | (uintptr_t)(*at >= 'a' ? *at - 'a' + 10 : *at - '0');
            }
        }
    }
    if (fd >= 0)
        KERNEL(close, fd);
    walk->ran = true;
    walk->finished = !size;
}

static struct walk run_walk(bool locks, long flags)
{
    uintptr_t page = getauxval(AT_PAGESZ), header = (uintptr_t)mapping_store.header;
    struct range library = {(uintptr_t)__ehdr_start, ((uintptr_t)_end + page - 1) & -page};
    struct range profile = {header, (header + mapping_store.mapped_bytes + page - 1) & -page};
    bool library_is_lower = library.start < profile.start;
    struct walk walk = {
        {library_is_lower ? library : profile, library_is_lower ? profile : library},
        .locks = locks,
        .lock_flags = flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0};
    descriptor_turn_run(walk_mappings, &walk);
    if (!walk.ran)
        walk_mappings(&walk);
    return walk;
}

/* Root is exempt only with a capability that containers drop, so the kernel is asked. */
static uint64_t binding_limit(void)
{
    struct rlimit limit;
    if (KERNEL(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return RLIM_INFINITY;
    uint64_t bytes = limit.rlim_cur + getauxval(AT_PAGESZ);
    long address = KERNEL(mmap, NULL, bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_LOCKED, -1, 0);
    if (!kernel_failed(address))
        KERNEL(munmap, address, bytes);
    return address == -EAGAIN ? limit.rlim_cur : RLIM_INFINITY;
}

static long call_real(long flags)
{
    return ((int (*)(int))next_of(CATALOG_mlockall))((int)flags);
}

static long lock_one_by_one(long flags)
{
    if (flags & MCL_FUTURE && call_real(flags & ~MCL_CURRENT))
        return -1;
    run_walk(true, flags);
    return 0;
}

static long lock_all(WORDS)
{
    (void)b, (void)c, (void)d, (void)e, (void)f;
    uint64_t limit = binding_limit();
    if (limit != RLIM_INFINITY) {
        struct walk count = run_walk(false, a);
        if (count.finished && !KERNEL(mlock2, 0, 0, 0))
            return count.bytes <= limit ? lock_one_by_one(a) : call_real(a);
        reserve_shrink(limit / SHARE_OF_LIMIT);
    }
    reserve_hide();
    long result = call_real(a);
    reserve_show();
    return result;
}

wrap_function *lock_all_divert(const struct wrap_call *call)
{
    int others = (int)call->arguments[0] & ~(MCL_FUTURE | MCL_ONFAULT);
    return call->ready && others == MCL_CURRENT ? lock_all : NULL;
}
