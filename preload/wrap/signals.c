#include "preload/wrap/signals.h"

#include <errno.h>
#include <linux/io_uring.h>

#include "preload/cpu/relay.h"
#include "preload/cpu/sampler.h"
#include "preload/cpu/signal_stack.h"
#include "preload/cpu/timer_signal.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/lane.h"
#include "preload/thread/readable.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/general.h"

static long real_syscall(long number, WORDS)
{
    return ((long (*)(long, WORDS))next_of(CATALOG_syscall))(number, a, b, c, d, e, f);
}

static bool samples(void)
{
    return runtime_ready() && sampler_is_on();
}

static bool is_vfork_child(void)
{
    return lane_locals.own && lane_locals.own->borrowed;
}

/* libc reads the action itself, so a bad pointer faults here just as it would there. */
static int change_action(enum catalog_id symbol, int number, const struct sigaction *wanted,
                         struct sigaction *earlier)
{
    struct sigaction relayed;
    if (wanted && wanted->sa_flags & SA_ONSTACK && samples()) {
        relayed = *wanted;
        relayed.sa_handler = relay_for(number, wanted->sa_handler, (unsigned)wanted->sa_flags,
                                       wanted->sa_mask.__val[0]);
        wanted = &relayed;
    }
    int result = ((__typeof__(sigaction) *)next_of(symbol))(number, wanted, earlier);
    if (!result && earlier)
        earlier->sa_handler = relay_handler(earlier->sa_handler);
    return result;
}

#define ACTION_WRAPPER(name)                                                                       \
    EXPORT __typeof__(sigaction) wrap_##name __asm__(#name);                                       \
    int wrap_##name(int number, const struct sigaction *wanted, struct sigaction *earlier)         \
    {                                                                                              \
        return change_action(CATALOG_##name, number, wanted, earlier);                             \
    }
ACTION_WRAPPER(sigaction)
ACTION_WRAPPER(__sigaction)

/* These never ask for the signal stack, but they return the earlier handler. */
#define HANDLER_WRAPPER(name)                                                                      \
    EXPORT void *wrap_##name(int number, void *handler) __asm__(#name);                            \
    void *wrap_##name(int number, void *handler)                                                   \
    {                                                                                              \
        return relay_handler(                                                                      \
            ((__typeof__(wrap_##name) *)next_of(CATALOG_##name))(number, handler));                \
    }
HANDLER_WRAPPER(signal)
HANDLER_WRAPPER(bsd_signal)
HANDLER_WRAPPER(ssignal)
HANDLER_WRAPPER(sysv_signal)
HANDLER_WRAPPER(__sysv_signal)
HANDLER_WRAPPER(sigset)

static int change_stack(signal_stack_function *real, const stack_t *wanted, stack_t *earlier)
{
    if (!sampler_is_on())
        return real(wanted, earlier);
    bool is_lost = false, keeps_ours = !bare_is_caller() && !is_vfork_child();
    int result = signal_stack_change(real, wanted, earlier, keeps_ours ? &is_lost : NULL);
    if (is_lost)
        sampler_end_thread(SIGNAL_STACK_LOST);
    return result;
}

static long stack_by_function(const stack_t *wanted, stack_t *earlier)
{
    return change_stack(next_of(CATALOG_sigaltstack), wanted, earlier);
}

static int raw_sigaltstack(const stack_t *wanted, stack_t *earlier)
{
    return (int)real_syscall(SYS_sigaltstack, (long)wanted, (long)earlier, 0, 0, 0, 0);
}

static long stack_by_syscall(const stack_t *wanted, stack_t *earlier)
{
    return change_stack(raw_sigaltstack, wanted, earlier);
}

EXPORT long wrap_sigaltstack(WORDS) __asm__("sigaltstack");
long wrap_sigaltstack(WORDS)
{
    return wrap_general(a, b, c, d, e, f, CATALOG_sigaltstack, stack_by_function, WRAP_SITE(),
                        ARCH_CALL_POSITION());
}

/* The checked jump lets a handler leave its signal stack only if the kernel knows of that stack. */
EXPORT long wrap_longjmp_chk(WORDS) __asm__("__longjmp_chk");
long wrap_longjmp_chk(WORDS)
{
    uintptr_t position = ARCH_CALL_POSITION();
    bool leaves_stack = sampler_is_on() && !bare_is_caller() &&
                        position - lane_locals.signal_stack < lane_locals.signal_stack_bytes;
    return wrap_general(a, b, c, d, e, f, CATALOG___longjmp_chk,
                        leaves_stack ? next_of(CATALOG_siglongjmp) : NULL, WRAP_SITE(), position);
}

/* A program that resets every signal keeps its samples. One that has a use for ours gets it. */
static long action_by_syscall(long number, const struct kernel_action *wanted,
                              struct kernel_action *earlier, size_t size)
{
    struct kernel_action copy = {0};
    bool resets_ours = false;
    readable_doubt();
    if (wanted && readable_bytes(wanted, sizeof *wanted)) {
        copy = *wanted;
        copy.handler = relay_for((int)number, copy.handler, copy.flags, copy.mask);
        wanted = &copy;
    }
    if (wanted && (int)number == TIMER_SIGNAL && !is_vfork_child()) {
        resets_ours = wanted == &copy && copy.handler == SIG_DFL && timer_signal_is_taken();
        if (!resets_ours && sampler_stop())
            sampler_note_gap("the program took the timers' signal for itself");
    }
    long result = real_syscall(SYS_rt_sigaction, number, resets_ours ? 0 : (long)wanted,
                               (long)earlier, (long)size, 0, 0);
    if (!result && earlier) {
        timer_signal_disguise(earlier);
        earlier->handler = relay_handler(earlier->handler);
    }
    if (!result && resets_ours)
        timer_signal_displace(&copy);
    return result;
}

/* libc never blocks our signal. The timer stops first, so that no sample is left pending. */
static long mask_by_syscall(long how, const uint64_t *wanted, uint64_t *earlier, size_t size)
{
    if (wanted && (int)how != SIG_UNBLOCK)
        sampler_hold(HOLD_SIGNAL_BLOCKED, true);
    long result =
        real_syscall(SYS_rt_sigprocmask, how, (long)wanted, (long)earlier, (long)size, 0, 0);
    if (wanted)
        sampler_hold(HOLD_SIGNAL_BLOCKED, signals_block(0) & SIGNAL_BIT(TIMER_SIGNAL));
    return result;
}

static long enter_ring(WORDS)
{
    bool waits = (unsigned)c && d & IORING_ENTER_GETEVENTS;
    if (waits)
        sampler_hold(HOLD_RING_WAIT, true);
    long result = real_syscall(SYS_io_uring_enter, a, b, c, d, e, f);
    if (waits)
        sampler_hold(HOLD_RING_WAIT, false);
    return result;
}

wrap_function *signals_divert_syscall(long number)
{
    void *function = number == SYS_sigaltstack      ? (void *)stack_by_syscall
                     : number == SYS_rt_sigaction   ? (void *)action_by_syscall
                     : number == SYS_rt_sigprocmask ? (void *)mask_by_syscall
                     : number == SYS_io_uring_enter ? (void *)enter_ring
                                                    : NULL;
    return function && samples() ? function : NULL;
}
