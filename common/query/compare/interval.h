/* What a running program did between two readings of its profile. */
#ifndef CPROF_COMMON_QUERY_COMPARE_INTERVAL_H
#define CPROF_COMMON_QUERY_COMPARE_INTERVAL_H

#include "common/query/compare/pairs.h"

/* Lists the struct pair that saw calls in between, with only those calls in the row AFTER. Their
 * longest time is as exact as a percentile. Without a report before, that is the whole run. */
struct list interval_between(struct report *const reports[SIDES]);

#endif
