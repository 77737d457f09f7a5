/* A thread's time on the CPU. The kernel's total is the truth, and the samples divide it. */
#ifndef CPROF_COMMON_QUERY_READ_CPU_SAMPLES_H
#define CPROF_COMMON_QUERY_READ_CPU_SAMPLES_H

#include "common/query/read/scan.h"

void samples_add_lane(struct scan *scan, struct lane *lane);

#endif
