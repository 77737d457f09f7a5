/* Where a group of threads spent its life: one ranked list of code, calls, waits and the run queue,
 * in which each moment counts once.
 *
 * Calls are timed exactly, and the kernel knows how long a thread ran and queued for a CPU. Samples
 * divide the time between calls, and tell how much of the queueing fell inside each call. */
#ifndef CPROF_COMMON_QUERY_OVERVIEW_BREAKDOWN_H
#define CPROF_COMMON_QUERY_OVERVIEW_BREAKDOWN_H

#include "common/query/overview/breakdown_line.h"

/* Notes CPU time of a thread. `inside` has no function if no call or annotation was open. */
void breakdown_add_code(struct report *report, const struct code_frame *frame,
                        const struct call *inside, uint64_t samples, uint64_t ns);

/* Gives a group that has its rows its breakdown, and each row its queued_ns. */
void breakdown_settle(struct report *report, struct thread_group *group);

#endif
