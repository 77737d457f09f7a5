/* A file that cprof opens takes the lowest free descriptor, which another thread may be about to
 * count on. A lease makes the two take turns. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CORE_LEASE_H
#define CPROF_PRELOAD_CORE_LEASE_H

#include <stdbool.h>
#include <stdint.h>

/* Brackets a call of the program's that makes, replaces or closes a descriptor, or gives a child a
 * copy of them all. The bracket ends once the thread is back at the call's `position` or above it,
 * as after a jump or a cancellation. */
void lease_exclude(uintptr_t position);
void lease_allow(uintptr_t position);

/* A forked child is in no bracket. */
void lease_forget(void);

/* Runs `function`, which may open files for a moment, while no such call is under way. It does not
 * run, and the result is false, if one of them stays blocked or signals cannot be. */
bool lease_run(void (*function)(void *), void *argument);

#endif
