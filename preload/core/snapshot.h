/* A signal handler that has interrupted a probe may fork, and then return in the child too. That
 * probe must not go on writing to the parent's records, so such a child gets a private copy of the
 * profile, and is a gap. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CORE_SNAPSHOT_H
#define CPROF_PRELOAD_CORE_SNAPSHOT_H

/* Before a fork: takes the copy, if the calling thread is inside a probe. */
void snapshot_take(void);

/* In the child: moves onto the copy, if there is one. */
void snapshot_enter(void);

/* In the parent. */
void snapshot_drop(void);

#endif
