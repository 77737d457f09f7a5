/* A lock that threads wait for during much of the run. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_CONTENDED_LOCK_H
#define CPROF_COMMON_QUERY_FINDINGS_CONTENDED_LOCK_H

#include "common/query/report.h"

void contended_lock_find(struct report *report);

#endif
