/* The memory of lanes. Under `cprof attach`, a thread may still point at its lane long after the
 * attachment, so there they are kept apart from the arena, and used again. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_LANE_POOL_H
#define CPROF_PRELOAD_THREAD_LANE_POOL_H

#include "preload/thread/lane.h"

/* A zeroed lane, or NULL. */
struct lane *lane_pool_take(void);

/* As an attachment begins: those that a thread may point at become like lane_closed, and the rest
 * are free. */
void lane_pool_retire_all(void);

/* Frees a retired lane that its thread has let go. Any other pointer is ignored. */
void lane_pool_give_back(const struct lane *lane);

#endif
