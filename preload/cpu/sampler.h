/* Samples each thread by a timer on its own CPU clock. The kernel fires such a timer only on the
 * way back to user code, so it interrupts no wait. Async-signal-safe; errno is kept. */
#ifndef CPROF_PRELOAD_CPU_SAMPLER_H
#define CPROF_PRELOAD_CPU_SAMPLER_H

#include <stdbool.h>

/* From now on, each thread is sampled once it has a lane. Call it before the first has one. */
void sampler_start(void);

/* Starts the timer of a thread that has not yet taken its lane: see lane_prepare(). */
struct lane;
void sampler_prepare(struct lane *lane);

/* Call in a forked child, which has no timers. */
void sampler_forked(void);

/* Whether threads of this program may have been given a signal stack, or may yet be. */
bool sampler_is_on(void);

/* Takes the timers' signal back from libc, if that has just started its first thread. */
void sampler_keep_signal(void);

/* Ends the sampling of the calling thread. With a `cause`, that is a gap. */
void sampler_end_thread(const char *cause);

/* Call once the threads' totals are final. */
void sampler_end_process(void);

/* Deletes every timer, and waits for samples that are being taken. False if sampling had stopped
 * already. Either resume it, or say why it stays so. */
bool sampler_stop(void);
void sampler_resume(void);
void sampler_note_gap(const char *cause);

/* Why the calling thread's timer must stand still for a while. */
enum sampler_hold {
    HOLD_SIGNAL_BLOCKED = 1 << 0, /* a pending sample could be seen, or cut a later wait short */
    HOLD_RING_WAIT = 1 << 1,      /* io_uring fires timers before it sleeps */
};
void sampler_hold(enum sampler_hold reason, bool on);

#endif
