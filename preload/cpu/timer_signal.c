#include "preload/cpu/timer_signal.h"

#include <sys/single_threaded.h>

#include "preload/arch/signals.h"
#include "preload/sys/attachment.h"

static LASTING timer_signal_receiver *receiver;
static LASTING struct kernel_action displaced;
static enum { NOT_TAKEN, TAKEN_BEFORE_THREADS, TAKEN_FOR_GOOD } state;

static long exchange(const struct kernel_action *action, struct kernel_action *earlier)
{
    return KERNEL(rt_sigaction, TIMER_SIGNAL, action, earlier, sizeof action->mask);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    void *handler = displaced.handler;
    if (receiver(info, context) || handler == SIG_IGN)
        return;
    if (handler != SIG_DFL) {
        ((void (*)(int, siginfo_t *, void *))handler)(number, info, context);
        return;
    }
    /* It arrives as this handler returns. */
    exchange(&displaced, NULL);
    KERNEL(tgkill, KERNEL(getpid), KERNEL(gettid), number);
}

bool timer_signal_take(timer_signal_receiver *new_receiver)
{
    struct kernel_action found,
        ours = {on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER,
                arch_return_from_signal, SIGNALS_ALL};
    bool is_alone = __libc_single_threaded;
    if (__atomic_load_n(&state, __ATOMIC_RELAXED) ==
        (is_alone ? TAKEN_BEFORE_THREADS : TAKEN_FOR_GOOD))
        return true;
    receiver = new_receiver;
    /* Among threads, one's setuid() could reach us before the kernel has told what we displaced. */
    if (exchange(is_alone ? &ours : NULL, &found))
        return false;
    if (found.handler != on_signal)
        displaced = found;
    if (!is_alone && exchange(&ours, NULL))
        return false;
    __atomic_store_n(&state, is_alone ? TAKEN_BEFORE_THREADS : TAKEN_FOR_GOOD, __ATOMIC_RELAXED);
    return true;
}

bool timer_signal_was_displaced(void)
{
    return __atomic_load_n(&state, __ATOMIC_RELAXED) == TAKEN_BEFORE_THREADS &&
           !__libc_single_threaded;
}

bool timer_signal_is_taken(void)
{
    struct kernel_action found;
    return !exchange(NULL, &found) && found.handler == on_signal;
}

void timer_signal_disguise(struct kernel_action *action)
{
    if (action->handler == on_signal)
        *action = displaced;
}

void timer_signal_displace(const struct kernel_action *action)
{
    displaced = *action;
}
