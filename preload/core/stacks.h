/* Full stacks, for CPROF_STACKS. */
#ifndef CPROF_PRELOAD_CORE_STACKS_H
#define CPROF_PRELOAD_CORE_STACKS_H

#include <stdint.h>

#include "preload/core/lane.h"

/* Loads what unwinding needs, if the settings ask for stacks. Called from the constructor. */
void stacks_start(void);

/* The profile_stack of the program's call at `position`, which has just returned to cprof; 0 if
 * it cannot be had. `site` is the call's return address, or 0, which takes longer. The lane is
 * held. Async-signal-safe; keeps errno and the vector registers. */
profile_ref stacks_capture(struct lane *lane, uintptr_t position, uintptr_t site);

#endif
