/* A function that takes much of a thread's working time. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_SLOW_CALL_H
#define CPROF_COMMON_QUERY_FINDINGS_SLOW_CALL_H

#include "common/query/report.h"

void slow_call_find(struct report *report);

#endif
