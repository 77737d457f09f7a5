/* The threads of a profile, and the groups in which the first screen shows them. */
#ifndef CPROF_COMMON_QUERY_READ_THREADS_H
#define CPROF_COMMON_QUERY_READ_THREADS_H

#include "common/query/read/scan.h"

/* Whether the report has so many threads that like ones share a group. */
bool threads_are_crowded(const struct scan *scan);

/* Gives each of the process's lanes its thread, and appends the threads to the list. */
void threads_find(struct scan *scan, struct process *process, bool crowded, struct list *threads);

/* Once all of a thread's calls have been added. */
void threads_add_to_group(struct report *report, struct thread *thread);

/* Gives each group its rows of the finished overview and its breakdown, and puts the busiest first.
 */
void threads_finish_groups(struct report *report);

#endif
