/* Finding the owner of an allocation: one for each thread, stack and record. */
#ifndef CPROF_PRELOAD_HEAP_OWNERS_H
#define CPROF_PRELOAD_HEAP_OWNERS_H

#include "preload/heap/state.h"

/* The profile_heap_owner for a call of `op` that is under way on the calling thread, or 0 if there
 * is no room. `record` is 0 if the call has none. The lane is held, and has joined. */
profile_ref owners_find(struct lane *lane, profile_ref record, uint32_t op);

/* Call when the lane has passed to another thread's entry. */
void owners_forget(struct lane *lane);

#endif
