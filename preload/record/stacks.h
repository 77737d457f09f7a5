/* Full stacks, for CPROF_STACKS and CPROF_HEAP. */
#ifndef CPROF_PRELOAD_RECORD_STACKS_H
#define CPROF_PRELOAD_RECORD_STACKS_H

#include <stdint.h>

#include "preload/profile/clock.h"
#include "preload/profile/run_settings.h"
#include "preload/thread/lane.h"

/* Makes the tables that walks share, if the settings ask for stacks. Called from the constructor.
 */
void stacks_start(void);

/* Whether a call of this duration keeps its stack. */
static inline bool stacks_wanted(uint64_t ticks)
{
    uint64_t least_ns = run_settings.stacks_ns;
    return UNLIKELY(least_ns != SETTINGS_NO_STACKS) &&
           (!least_ns || clock_to_ns(ticks) >= least_ns);
}

/* The profile_stack of the calling thread, without cprof's frames; 0 if it cannot be had. `hint`
 * tells apart calls made at one depth, for speed alone. The lane is held. Async-signal-safe; keeps
 * errno and the vector registers. */
profile_ref stacks_capture(struct lane *lane, uintptr_t hint);

#endif
