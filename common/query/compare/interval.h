/* What a running program did between two readings of its profile. */
#ifndef CPROF_COMMON_QUERY_COMPARE_INTERVAL_H
#define CPROF_COMMON_QUERY_COMPARE_INTERVAL_H

#include "common/query/compare/pairs.h"

/* Lists each struct match. Without a report before, the interval is the whole run. */
struct list interval_between(struct report *const reports[SIDES]);

/* A pair with only the interval's calls in the row AFTER, or NULL if it saw none. Their longest
 * time is as exact as a percentile. It lasts until the next is asked for. */
const struct pair *interval_pair(const struct match *match);

#endif
