/* What a running program did between two readings of its profile. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_INTERVAL_H
#define CPROF_CLI_OUTPUT_COMPARE_INTERVAL_H

#include "cli/output/compare/pairs.h"

/* Lists the struct pair that saw calls in between, with only those calls in the row AFTER. Their
 * longest time is as exact as a percentile. Without a report before, that is the whole run. */
struct list interval_between(struct report *const reports[SIDES]);

#endif
