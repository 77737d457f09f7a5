/* Tells a wait for a lock on a futex from that of a parked thread or a condition, by the values
 * that the word has on either side of the wait. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_WAITS_FUTEX_H
#define CPROF_PRELOAD_WRAP_WAITS_FUTEX_H

#include "preload/wrap/call/call.h"

/* Before the call. A writer's wait gets its rwlock as its subject. */
enum suspicion futex_suspect(struct wrap_call *call);

/* After a call that was suspected. */
bool futex_confirm(const struct wrap_call *call);

#endif
