/* Full stacks, for CPROF_STACKS. */
#ifndef CPROF_PRELOAD_CORE_STACKS_H
#define CPROF_PRELOAD_CORE_STACKS_H

#include <stdint.h>

#include "preload/core/lane.h"

/* Loads what unwinding needs, if the settings ask for stacks. Called from the constructor. */
void stacks_start(void);

/* The profile_stack of the program's call at `position`, which has just returned to cprof and
 * whose return address is `site`; 0 if it cannot be had. The lane is held. Keeps errno and the
 * vector registers. */
profile_ref stacks_capture(struct lane *lane, uintptr_t position, uintptr_t site);

#endif
