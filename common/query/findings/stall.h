/* A thread that was getting on, and was then held up in one call. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_STALL_H
#define CPROF_COMMON_QUERY_FINDINGS_STALL_H

#include "common/query/report.h"

void stall_find(struct report *report);

#endif
