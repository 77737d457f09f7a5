/* Calls that start a program. Each looks first at what would run, and passes on an environment in
 * which the library either joins the run or is not loaded at all. They do so in a process that runs
 * untraced, too. Async-signal-safe, and safe in a vfork child. */
#ifndef CPROF_PRELOAD_WRAP_LAUNCH_H
#define CPROF_PRELOAD_WRAP_LAUNCH_H

#include "preload/wrap/call.h"

INLINE bool launch_starts_program(const struct catalog_row *row)
{
    return row->effect == DOES_EXEC || row->effect == DOES_EXEC_ENV || row->effect == DOES_SPAWN ||
           row->effect == DOES_SHELL;
}

enum { LAUNCH_BY_FUNCTION = -1 };

/* Begins, makes and ends a prepared call, whose `obstacle` it sets first. `number` is
 * LAUNCH_BY_FUNCTION, or the system call's when `real` is syscall(). */
long launch_call(struct wrap_call *call, void *real, long number);

#endif
