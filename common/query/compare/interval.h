/* What a running program did between two readings of its profile. */
#ifndef CPROF_COMMON_QUERY_COMPARE_INTERVAL_H
#define CPROF_COMMON_QUERY_COMPARE_INTERVAL_H

#include "common/query/compare/pairs.h"

struct interval;

/* Without a report before, the interval is the whole run. It lasts as long as the reports. */
struct interval *interval_between(struct report *const reports[SIDES]);

size_t interval_pair_count(const struct interval *interval);

/* A pair with only the interval's calls in the row AFTER, or NULL if it saw none or is not wanted.
 * Their longest time is as exact as a percentile. Without `needs_keys`, it may have only its name.
 * It lasts until the next is asked for. */
const struct pair *interval_pair(struct interval *interval, size_t index, bool needs_keys);

#endif
