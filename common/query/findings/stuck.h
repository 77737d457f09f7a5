/* A call on a file or a lock that has not returned for long. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_STUCK_H
#define CPROF_COMMON_QUERY_FINDINGS_STUCK_H

#include "common/query/report.h"

void stuck_find(struct report *report);

#endif
