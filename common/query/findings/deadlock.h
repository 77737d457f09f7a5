/* Threads that wait for each other. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_DEADLOCK_H
#define CPROF_COMMON_QUERY_FINDINGS_DEADLOCK_H

#include "common/query/report.h"

void deadlock_find(struct report *report);

#endif
