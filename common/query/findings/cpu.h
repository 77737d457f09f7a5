/* Findings from a thread's breakdown: hot code, the run queue, throttling and major faults. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_CPU_H
#define CPROF_COMMON_QUERY_FINDINGS_CPU_H

#include "common/query/report.h"

void cpu_find_hot_code(struct report *report);
void cpu_find_queueing(struct report *report);
void cpu_find_throttling(struct report *report);
void cpu_find_major_faults(struct report *report);

#endif
