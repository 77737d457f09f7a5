/* The signal that timers send. glibc keeps it for setuid(), so a program can neither block, await
 * nor handle it through libc. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CPU_TIMER_SIGNAL_H
#define CPROF_PRELOAD_CPU_TIMER_SIGNAL_H

#include <stdbool.h>

#include "preload/sys/signals.h"

enum { TIMER_SIGNAL = 33 };

/* Returns false for a signal that is not its own, which then gets the action that was displaced.
 * It runs with all signals blocked. */
typedef bool timer_signal_receiver(const siginfo_t *info, ucontext_t *context);

/* Puts the receiver in front, on the first call and again once glibc has installed its own handler,
 * which it does for the first thread. False if the kernel refuses. */
bool timer_signal_take(timer_signal_receiver *receiver);

/* Whether glibc has done that since. It makes no system call. */
bool timer_signal_was_displaced(void);

/* Asks the kernel whether the receiver is in front. */
bool timer_signal_is_taken(void);

/* Changes what the kernel has said of the signal's action to what it would say without us. */
void timer_signal_disguise(struct kernel_action *action);

/* Makes an action the one that other senders' signals get. */
void timer_signal_displace(const struct kernel_action *action);

#endif
