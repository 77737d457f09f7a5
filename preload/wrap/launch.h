/* Calls that start a program. Each looks first at what would run, and passes on an environment in
 * which the library either joins the run or is not loaded at all. They do so in a process that runs
 * untraced, too. Async-signal-safe, and safe in a vfork child. */
#ifndef CPROF_PRELOAD_WRAP_LAUNCH_H
#define CPROF_PRELOAD_WRAP_LAUNCH_H

#include "preload/wrap/call/call.h"

enum { LAUNCH_BY_FUNCTION = -1 };

/* Begins, makes and ends a prepared call, whose `obstacle` it sets first. `number` is
 * LAUNCH_BY_FUNCTION, or the system call's when `real` is syscall(). */
long launch_call(struct wrap_call *call, void *real, long number);

/* As wrap_general(), for a function that starts a program. */
long launch_general(WORDS, enum catalog_id symbol, void *next, uintptr_t site, uintptr_t position);

#endif
