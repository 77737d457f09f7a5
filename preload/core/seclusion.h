/* Runs code that is not async-signal-safe from a probe, which may be anywhere: one thread at a
 * time, with signals blocked, under the guard, on a stack of ours and never across a fork. */
#ifndef CPROF_PRELOAD_CORE_SECLUSION_H
#define CPROF_PRELOAD_CORE_SECLUSION_H

#include <stdbool.h>

/* False when memory is out. Not async-signal-safe. */
bool seclusion_start(void);

/* Returns false without calling `function` if signals cannot be blocked, or if another thread never
 * finishes its turn. Keeps errno and the vector registers. */
bool seclusion_run(void (*function)(void *), void *argument);

#endif
