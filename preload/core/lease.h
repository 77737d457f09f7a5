/* A file that cprof opens takes the lowest free descriptor, which another thread may be about to
 * count on. A lease makes the two take turns. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CORE_LEASE_H
#define CPROF_PRELOAD_CORE_LEASE_H

#include <stdbool.h>

/* Brackets a call of the program's that makes, replaces or closes a descriptor, or gives a child a
 * copy of them all. A forked child does not end the bracket. */
void lease_exclude(void);
void lease_allow(void);

/* Runs `function`, which may open files for a moment, while no such call is under way. It does not
 * run if no such moment comes soon. */
void lease_run(void (*function)(void *), void *argument);

#endif
