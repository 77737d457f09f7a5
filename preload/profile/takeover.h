/* In a crowded run, a new process takes over the entry of an ended one of the same program, and
 * goes on counting in its threads and records. No count is ever moved, so the sums are exact at
 * every instant. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_TAKEOVER_H
#define CPROF_PRELOAD_PROFILE_TAKEOVER_H

#include "preload/profile/crowd.h"

/* A seat for the process that `entry` describes, or NULL. */
struct seat *takeover_seat(const struct profile_process *entry);

/* Makes the entry in a seat, which must have one, stand for this process as well. */
struct profile_process *takeover_enter(struct seat *seat, const struct profile_process *entry);

/* Tells the seat of a process, if it has one, that its state has changed. */
void takeover_note_state(const struct profile_process *process);

/* Tells the seats of a child that a wait has found it gone. Returns whether that leaves nothing to
 * say of how it ended. */
bool takeover_note_gone(int32_t pid, uint32_t pid_namespace, uint64_t ticks);

/* What the main thread of this process had used by its last exec, or 0. */
uint64_t takeover_cpu_before_exec(const struct profile_process *process);

#endif
