/* Reads the blocks that a process allocated, into the heap's rows and report.holdings. */
#ifndef CPROF_COMMON_QUERY_READ_HEAP_OWNERS_H
#define CPROF_COMMON_QUERY_READ_HEAP_OWNERS_H

#include "common/query/read/scan.h"

void owners_add_process(struct scan *scan, struct process *process);

#endif
