/* Each rank's time in and outside MPI, and the one that the others wait for. */
#ifndef CPROF_COMMON_QUERY_READ_RANKS_H
#define CPROF_COMMON_QUERY_READ_RANKS_H

#include "common/query/read/scan.h"

/* `last` says that the profile has no further process of that rank. */
void ranks_add_process(struct scan *scan, const struct process *process, bool last);

void ranks_find_straggler(struct report *report);

#endif
