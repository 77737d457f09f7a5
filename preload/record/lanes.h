/* Giving lanes to threads, to the handlers that interrupt them and to vfork children, and taking
 * them back. Async-signal-safe. */
#ifndef CPROF_PRELOAD_RECORD_LANES_H
#define CPROF_PRELOAD_RECORD_LANES_H

#include <stdint.h>

#include "preload/thread/lane.h"

/* The calling thread's lane, made if need be. NULL when out of room, and until the runtime
 * is ready. */
struct lane *lane_own(void);

/* Makes it, for a caller that has blocked all signals. `mask` is what signals_block() gave. */
void lane_start_own(uint64_t mask);

/* Makes a lane for another thread, which takes it at its first call and then ends the call that is
 * open on it. NULL when out of room. */
struct lane *lane_prepare(int tid);

/* Runs `callback` on each thread that has just got its lane, with signals blocked. `mask` is the
 * one that the program set. There is one callback. */
typedef void lane_starter(struct lane *lane, uint64_t mask);
void lane_observe_starts(lane_starter *callback);

/* Marks the lane that a probe at `position` may use as busy, and returns it, or NULL if there is
 * none. Hand it back with lane_release(). */
struct lane *lane_acquire(uintptr_t position);

/* Makes the calling thread, a vfork child on its parent's memory, count as a process of its own.
 * The parent later takes its own lane back with lane_use(). */
void lane_borrow(struct profile_process *process);

/* In a forked child: turns away a probe that already has the forking thread's lane in hand, as when
 * a signal handler has forked. Its records are the parent's. */
void lane_close_inherited(void);

/* Starts with no lanes: at the start, and in a forked child. */
void lane_forget_all(void);

/* Notes the end of every thread, as the process ends. */
void lane_end_all(void);

#endif
