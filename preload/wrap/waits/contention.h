/* Contention in calls that are not a lock's own: a futex wait, a file lock, and the condition wait
 * that is Python's GIL. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_WAITS_CONTENTION_H
#define CPROF_PRELOAD_WRAP_WAITS_CONTENTION_H

#include "preload/wrap/call/call.h"

/* For a call that will be recorded, once it has its subject. Sets call->suspicion. */
void contention_before(struct wrap_call *call);

/* These two are for a call that has a suspicion: once it has begun, and once its result is decoded.
 * The second adds OUTCOME_CONTENDED if it was right. */
void contention_begun(const struct wrap_call *call);
void contention_after(struct wrap_call *call);

#endif
