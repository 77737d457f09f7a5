/* Measures the parts of cprof's work that no price would fit, for the estimate of its overhead.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_CHECK_TIME_H
#define CPROF_PRELOAD_THREAD_CHECK_TIME_H

#include <stdint.h>

/* Bracket a system call that is made to name a path, whose price differs tenfold between kernels.
 * The second takes what the first gave. Only a few are timed. */
uint64_t check_time_begin(void);
void check_time_end(uint64_t start_ticks);

/* Adds to one of the sections in common/format/cost.h. */
void check_time_add(const char *section_name, uint64_t ns);

#endif
