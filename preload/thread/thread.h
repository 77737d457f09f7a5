/* A thread's entry in the profile. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_THREAD_H
#define CPROF_PRELOAD_THREAD_THREAD_H

#include "preload/thread/lane.h"

/* Enters the calling thread under `process`; with `outer`, as that entry's interrupts. It has no
 * name yet. NULL when the profile is full. */
struct profile_thread *thread_add(struct profile_process *process, int tid, uint32_t index,
                                  const struct profile_thread *outer);

/* Makes the entry of a thread that has gone stand for the calling thread as well. */
void thread_merge(struct profile_thread *thread, const struct profile_process *process, int tid);

/* Begins the kernel's totals for the calling thread, and refreshes them without ever waiting: false
 * if that cannot be done now. Signals must be blocked. */
void thread_start_totals(struct lane *lane);
bool thread_refresh_totals(struct lane *lane);

/* Brings the kernel's totals up to date for a thread of this process, unless it has ended. */
void thread_read_totals(struct lane *lane);

/* Notes the end of a thread of this process, which has not gone yet. */
void thread_end(struct lane *lane);

/* Notes that a thread went at some unknown time, unless its end is known. */
void thread_gone(struct profile_thread *thread);

/* Reads the calling thread's name again. */
void thread_read_name(struct profile_thread *thread);

#endif
