/* Entries for execs and spawns, by which a program that never joins the run becomes a gap. In a
 * crowded run they have seats: one that is settled is reused, and one that never was is counted in
 * a gap first. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_LAUNCHES_H
#define CPROF_PRELOAD_PROFILE_LAUNCHES_H

#include "common/format/format.h"

/* For an exec by `launcher`, or with `is_spawn` a new process. `obstacle` says why the program will
 * not load the library, or is NULL. Returns NULL when the profile is full. */
struct profile_launch *launches_add(const struct profile_process *launcher, bool is_spawn,
                                    profile_ref path, const char *obstacle);

/* The outcome of the call. The launch must not be touched after either. */
void launches_note_spawned(struct profile_launch *launch, int32_t pid);
void launches_note_failed(struct profile_launch *launch);

/* Settles the seated launch, if any, that began a program which has just joined. */
void launches_note_joined(const struct profile_process *entry);

/* The launch with this pid among the latest few that have no seat, or NULL. */
const struct profile_launch *launches_recent(int32_t pid);

/* The launch whose seat is this process's, or NULL. */
const struct profile_launch *launches_seated(int32_t pid, uint32_t pid_namespace);

#endif
