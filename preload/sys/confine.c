#include "preload/sys/confine.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#include "common/base/filter_walk.h"
#include "common/base/kernel.h"
#include "preload/arch/arch.h"
#include "preload/sys/arena.h"
#include "preload/sys/mapped_list.h"

/* Every system call that the library makes under a filter. A test compares this with the sources.
 */
static const uint16_t our_calls[] = {
    SYS_clock_gettime,
    SYS_close,
    SYS_fcntl,
    SYS_flock,
    SYS_fstat,
    SYS_ftruncate,
    SYS_getcwd,
    SYS_getpeername,
    SYS_getpid,
    SYS_getppid,
    SYS_getsockname,
    SYS_getsockopt,
    SYS_gettid,
    SYS_madvise,
    SYS_mmap,
    SYS_mprotect,
    SYS_munmap,
    SYS_newfstatat,
    SYS_openat,
    SYS_ppoll,
    SYS_prctl,
    SYS_pread64,
    SYS_prlimit64,
    SYS_read,
    SYS_readlinkat,
    SYS_rt_sigpending,
    SYS_rt_sigprocmask,
    SYS_rt_sigtimedwait,
    SYS_sched_yield,
    SYS_tgkill,
    SYS_write,
    SYS_geteuid,
    SYS_faccessat,
    SYS_mremap,
    SYS_futex,
    SYS_kill,

    SYS_nanosleep,
    SYS_getdents64,
    SYS_statfs,
    /* Only to begin a run, or to copy a staged profile. */
    SYS_fchmod,
    SYS_fstatfs,
    SYS_pwrite64,
    SYS_renameat,
    SYS_unlinkat,
    /* Only to begin a run, or with a way around a refusal. */
    SYS_ioctl,
    SYS_mlock2,
    SYS_munlock,
    SYS_fchmodat,
    SYS_mkdirat,
    /* Only to have the profile handed over. */
    SYS_connect,
    SYS_recvmsg,
    SYS_sendto,
    SYS_setsockopt,
    SYS_socket,
};
enum { OUR_CALLS = sizeof our_calls / sizeof *our_calls, STAGING_CALLS = 5, BEGINNING_CALLS = 5 };
enum { HANDOVER_CALLS = 5 };
_Static_assert(OUR_CALLS <= 64, "each has a bit in a word");

/* What only CPU samples and the kernel's totals need. A filter must plainly allow them all. */
static const uint16_t extra_calls[] = {
    SYS_getrusage,    SYS_rt_sigaction, SYS_rt_sigreturn,  SYS_sigaltstack,
    SYS_timer_create, SYS_timer_delete, SYS_timer_settime,
};
enum { EXTRA_CALLS = sizeof extra_calls / sizeof *extra_calls };

/* A bit for each of our_calls. */
static uint64_t given_up;
static bool lacks_extras;

static bool allowed(long number)
{
    for (unsigned i = 0; i < EXTRA_CALLS; i++)
        if (extra_calls[i] == number)
            return confine_allows_extras();
    if (!confine_state())
        return true;
    for (unsigned i = 0; i < OUR_CALLS; i++)
        if (our_calls[i] == number)
            return !(given_up >> i & 1);
    return false;
}

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    if ((confine_state() || !confine_allows_extras()) && !allowed(number))
        return -EPERM;
    if (number == SYS_munmap || (number == SYS_mremap && d & MREMAP_MAYMOVE))
        mapped_list_remove((uintptr_t)a, (size_t)b);
    return arch_syscall(number, a, b, c, d, e, f);
}

/* It has no accumulators if the filter cannot be judged. */
static struct filter_walk walk_for(const struct sock_fprog *filter, bool may_fail)
{
    if (!filter || !filter->len || filter->len > BPF_MAXINSNS)
        return (struct filter_walk){0};
    return (struct filter_walk){arena_claim(filter->len * sizeof(struct filter_accumulator)),
                                filter->len, ARCH_AUDIT, may_fail};
}

bool confine_would_allow(const struct sock_fprog *filter, uint32_t number)
{
    struct filter_walk walk = walk_for(filter, false);
    return walk.at && filter_always_harmless(filter->filter, &walk, number);
}

bool confine_would_allow_extras(const struct sock_fprog *filter)
{
    struct filter_walk walk = walk_for(filter, false);
    bool allows = walk.at && filter_always_harmless(filter->filter, &walk, SYS_clock_gettime);
    for (unsigned i = 0; allows && i < EXTRA_CALLS; i++)
        allows = filter_always_harmless(filter->filter, &walk, extra_calls[i]);
    return allows;
}

void confine_allow_extras(bool allows)
{
    __atomic_store_n(&lacks_extras, !allows, __ATOMIC_SEQ_CST);
}

bool confine_allows_extras(void)
{
    return !__atomic_load_n(&lacks_extras, __ATOMIC_RELAXED);
}

void confine_apply(const struct sock_fprog *filter)
{
    struct filter_walk walk = walk_for(filter, true);
    uint64_t punished = 0;
    for (unsigned i = 0; i < OUR_CALLS; i++)
        if (!walk.at || !filter_always_harmless(filter->filter, &walk, our_calls[i]))
            punished |= (uint64_t)1 << i;
    __atomic_fetch_or(&given_up, punished, __ATOMIC_SEQ_CST);
}

void confine_restore(uint64_t state)
{
    __atomic_store_n(&given_up, state, __ATOMIC_RELAXED);
}

uint64_t confine_state(void)
{
    return __atomic_load_n(&given_up, __ATOMIC_RELAXED);
}

bool confine_lets_join(bool staged)
{
    unsigned needed = OUR_CALLS - HANDOVER_CALLS - BEGINNING_CALLS - (staged ? 0 : STAGING_CALLS);
    return !(confine_state() & (((uint64_t)1 << needed) - 1));
}

bool confine_lets_hand_over(void)
{
    return !(confine_state() >> (OUR_CALLS - HANDOVER_CALLS));
}
