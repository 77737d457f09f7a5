/* What each thread is inside, which thread it waits for, and the cycles among those. */
#ifndef CPROF_COMMON_QUERY_READ_UNFINISHED_H
#define CPROF_COMMON_QUERY_READ_UNFINISHED_H

#include "common/query/read/scan.h"

void unfinished_add_process(struct scan *scan, struct process *process);

#endif
