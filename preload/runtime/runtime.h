/* The library's start in one program, and again in each child of a fork. */
#ifndef CPROF_PRELOAD_RUNTIME_RUNTIME_H
#define CPROF_PRELOAD_RUNTIME_RUNTIME_H

#include <stdbool.h>

#include "common/settings/settings.h"
#include "preload/profile/gate.h"
#include "preload/record/lanes.h"
#include "preload/sys/compiler.h"
#include "preload/thread/lane.h"

/* Starts the runtime, or notices a fork, if that is still to do. False when this program runs
 * untraced, and for a call made by the start itself. Async-signal-safe. */
bool runtime_ready(void);

/* Starts it for `cprof attach`, in the profile that is already mapped. `environment` has the
 * settings, and a ticket with the outlets alone. Signals must be blocked. */
void runtime_attach(char *const *environment);

/* Whether the start has found that this program cannot be traced. */
bool runtime_is_untraced(void);

/* Tells later programs how to join. Call it once libc has set `environ`, and before any launch. */
void runtime_publish(void);

/* Call in the child of a fork, where the gate's page may not have been wiped. */
void runtime_forked(void);

/* False in a child that runs on its parent's memory. */
bool runtime_owns_memory(void);

/* Makes every later call pass through. */
void runtime_stop(void);

/* The calling thread's lane, once the runtime is ready. NULL when untraced or out of room. */
INLINE struct lane *runtime_lane(void)
{
    return LIKELY(gate.ready) || runtime_ready() ? lane_own() : NULL;
}

#endif
