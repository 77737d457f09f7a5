/* Keeps the program's calls on ranges of memory off the profile's mapping. A program that drops or
 * protects every mapping that /proc lists would otherwise die at its next traced call. Alone, it
 * would have had nothing there. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_MAPPING_CALLS_H
#define CPROF_PRELOAD_WRAP_EFFECTS_MAPPING_CALLS_H

#include "preload/wrap/call/call.h"

/* For a call with the effect DOES_UNMAP, before it begins. Returns the function to
 * call in place of the real one, or NULL. Where the program claims the very addresses that the
 * profile uses, the process stops being traced, with a gap, and call->ready is cleared. */
wrap_function *mapping_calls_divert(struct wrap_call *call);

/* For each new mapping of the program's. One that reserves hundreds of gigabytes comes ever closer
 * to the profile, which then takes its room to grow while that is still free. */
void mapping_calls_note_mapped(uintptr_t address);

#endif
