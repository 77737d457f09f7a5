/* The wrapper of syscall(), through which programs do what other wrappers must know of. */
#include <linux/futex.h>
#include <linux/sched.h>
#include <string.h>
#include <sys/syscall.h>

#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/readable.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/clone.h"
#include "preload/wrap/effects/mapping_calls.h"
#include "preload/wrap/general.h"
#include "preload/wrap/launch.h"
#include "preload/wrap/signals.h"

typedef long syscall_function(long number, WORDS);

/* The catalog function that takes the same arguments as a system call and has its effect. */
static int function_with_effect(long number)
{
    switch (number) {
    case SYS_close:
        return CATALOG_close;
    case SYS_close_range:
        return CATALOG_close_range;
#ifdef SYS_dup2
    case SYS_dup2:
        return CATALOG_dup2;
#endif
    case SYS_dup3:
        return CATALOG_dup3;
    case SYS_chdir:
        return CATALOG_chdir;
    case SYS_fchdir:
        return CATALOG_fchdir;
    case SYS_execve:
        return CATALOG_execve;
    case SYS_execveat:
        return CATALOG_execveat;
    case SYS_exit_group:
        return CATALOG__exit;
    case SYS_prctl:
        return CATALOG_prctl;
    case SYS_seccomp:
        return CATALOG_syscall;
    case SYS_sigaltstack:
        return CATALOG_sigaltstack;
    case SYS_prlimit64:
        return CATALOG_prlimit;
    case SYS_munmap:
        return CATALOG_munmap;
    case SYS_mmap:
        return CATALOG_mmap;
    case SYS_mremap:
        return CATALOG_mremap;
    case SYS_mprotect:
        return CATALOG_mprotect;
    case SYS_pkey_mprotect:
        return CATALOG_pkey_mprotect;
    case SYS_madvise:
        return CATALOG_madvise;
    case SYS_mlockall:
        return CATALOG_mlockall;
    default:
        return -1;
    }
}

/* Every call goes out this way, whether or not it is counted: the sampler must keep out of some. */
static long forward(long number, WORDS)
{
    wrap_function *around = signals_divert_syscall(number);
    if (UNLIKELY(around))
        return around(a, b, c, d, e, f);
    return ((syscall_function *)next_of(CATALOG_syscall))(number, a, b, c, d, e, f);
}

static NOINLINE long syscall_with_effect(long number, WORDS)
{
    struct wrap_call call = {.arguments = {a, b, c, d, e, f}};
    wrap_prepare(&call, function_with_effect(number), 0, ARCH_CALL_POSITION());
    call.selected = false;
    if (catalog_acts(call.row, STARTS_PROGRAM))
        return launch_call(&call, next_of(CATALOG_syscall), number);
    wrap_function *around = call.row->effect == DOES_UNMAP ? mapping_calls_divert(&call) : NULL;
    wrap_begin(&call);
    return wrap_end(&call, around ? around(a, b, c, d, e, f) : forward(number, a, b, c, d, e, f));
}

/* A child that gets a copy of the memory, and goes on from the same stack, is a fork's. */
static NOINLINE long syscall_as_fork(long number, WORDS, uintptr_t position)
{
    struct wrap_call call = {0};
    wrap_prepare(&call, CATALOG_fork, 0, position);
    call.selected = false;
    wrap_begin(&call);
    return wrap_end(&call, forward(number, a, b, c, d, e, f));
}

static bool makes_child(long number)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    return number == SYS_clone || number == SYS_clone3;
}

/* Prepares for the child, and returns whether it is like a fork's. Any other returns from the real
 * function on a stack that our frames are not on, or must not touch, so we never hear of its end.
 */
static NOINLINE bool expect_child(long number, WORDS)
{
    (void)c, (void)f;
    struct clone_args wanted = {0};
    if (number == SYS_clone) {
        wanted = (struct clone_args){.flags = (uint32_t)a, .stack = (uint64_t)b};
        wanted.tls = (uint64_t)(ARCH_CLONE_TLS_COMES_LAST ? e : d);
    } else if (number == SYS_clone3) {
        if (bare_is_caller() || (size_t)b < CLONE_ARGS_SIZE_VER0 ||
            !readable_bytes((const void *)a, CLONE_ARGS_SIZE_VER0))
            return false;
        memcpy(&wanted, (const void *)a, CLONE_ARGS_SIZE_VER0);
    }
    return !clone_expect(wanted.flags, wanted.tls, false) && !(wanted.flags & CLONE_VM) &&
           !wanted.stack;
}

/* Rust's locks and parked threads, C++'s atomic waits and GLib's locks all sleep here. */
static bool waits_on_futex(long number, long operation)
{
    int command = (int)operation & FUTEX_CMD_MASK;
    return number == SYS_futex &&
           (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI);
}

/* The row of a system call that libc has no function for, or -1. */
static int row_of_its_own(long number, long second)
{
    switch (number) {
    case SYS_io_submit:
        return CATALOG_io_submit;
    case SYS_io_getevents:
        return CATALOG_io_getevents;
    case SYS_io_pgetevents:
        return CATALOG_io_pgetevents;
    case SYS_io_uring_enter:
        return CATALOG_io_uring_enter;
    default:
        return waits_on_futex(number, second) ? CATALOG_futex_wait : -1;
    }
}

static NOINLINE long syscall_as_row(long number, WORDS, uintptr_t site, uintptr_t position)
{
    struct wrap_call call = {.arguments = {a, b, c, d, e, f}};
    wrap_prepare(&call, row_of_its_own(number, b), site, position);
    wrap_begin(&call);
    return wrap_end(&call, forward(number, a, b, c, d, e, f));
}

EXPORT long wrap_syscall(long number, WORDS) __asm__("syscall");
long wrap_syscall(long number, WORDS)
{
    int row = row_of_its_own(number, b);
    if (row >= 0 && !clone_shares_memory && gate.modes[row] != GATE_SKIP)
        return syscall_as_row(number, a, b, c, d, e, f, WRAP_SITE(), ARCH_CALL_POSITION());
    if (UNLIKELY(number == SYS_io_uring_setup) && !clone_shares_memory && runtime_ready())
        gap_note_ring();
    if (UNLIKELY(makes_child(number)) && expect_child(number, a, b, c, d, e, f))
        return syscall_as_fork(number, a, b, c, d, e, f, ARCH_CALL_POSITION());
    if (UNLIKELY(function_with_effect(number) >= 0))
        return syscall_with_effect(number, a, b, c, d, e, f);
    return forward(number, a, b, c, d, e, f);
}
