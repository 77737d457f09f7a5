/* A call that was preempted, or that woke to find no CPU free, is not slow. The kernel gives only a
 * thread's whole time on the run queue, so each call's part of that is an estimate. */
#ifndef CPROF_COMMON_QUERY_OVERVIEW_QUEUEING_H
#define CPROF_COMMON_QUERY_OVERVIEW_QUEUEING_H

#include "common/query/overview/breakdown_line.h"

/* Moves up to `ns` out of the lines of the group's breakdown that have rows, into those rows'
 * queued_ns. Returns how much it moved. */
uint64_t queueing_take_from_calls(struct thread_group *group, uint64_t ns);

#endif
