/* Measures the system calls that cprof makes to name a path, for the estimate of its overhead.
 * Their price differs tenfold between kernels. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_CHECK_TIME_H
#define CPROF_PRELOAD_THREAD_CHECK_TIME_H

#include <stdint.h>

/* Bracket one such call; the second takes what the first gave. Only a few are timed. */
uint64_t check_time_begin(void);
void check_time_end(uint64_t start_ticks);

#endif
