/* A signal handler that has interrupted a probe may fork, and then return in the child too. That
 * probe must not go on writing to the parent's records, so such a child gets a private copy of the
 * profile, and is a gap. Async-signal-safe. */
#ifndef CPROF_PRELOAD_RUNTIME_FORK_COPY_H
#define CPROF_PRELOAD_RUNTIME_FORK_COPY_H

/* Before a fork: takes the copy, if the calling thread is inside a probe. */
void fork_copy_take(void);

/* In the child: moves onto the copy, if there is one. */
void fork_copy_enter(void);

/* In the parent. */
void fork_copy_drop(void);

#endif
