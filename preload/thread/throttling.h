/* How long a cgroup's CPU limit has held this process back, kept up in its entry. Both functions
 * need a descriptor turn, which also guards their state. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_THROTTLING_H
#define CPROF_PRELOAD_THREAD_THROTTLING_H

#include <stdint.h>

/* Has the next reading look for the limited cgroup, if this process has not done so. */
void throttling_watch(void);

/* Returns the bytes that it has read from files. */
uint64_t throttling_read(void);

#endif
