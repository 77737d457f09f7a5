/* The slowest calls and frames of all, from those that each thread and process kept. */
#ifndef CPROF_COMMON_QUERY_READ_SLOWEST_H
#define CPROF_COMMON_QUERY_READ_SLOWEST_H

#include "common/query/read/scan.h"

void slowest_add_lane(struct scan *scan, struct lane *lane);
void slowest_add_frames(struct scan *scan, struct process *process);

#endif
