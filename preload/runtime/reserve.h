/* The part of the profile's mapping that is only reserved, where it would be in the program's way.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_RUNTIME_RESERVE_H
#define CPROF_PRELOAD_RUNTIME_RESERVE_H

#include <stdbool.h>
#include <stdint.h>

/* Gives back the address space of the profile beyond `bytes`, or beyond what is in use. Returns
 * whether there was any. */
bool reserve_shrink(uint64_t bytes);

/* Call these around an mlockall() of current mappings, which would read all of the reserve in. */
void reserve_hide(void);
void reserve_show(void);

#endif
