/* What a run gave up to stay within its budget. */
#ifndef CPROF_COMMON_QUERY_READ_COST_SAVINGS_H
#define CPROF_COMMON_QUERY_READ_COST_SAVINGS_H

#include "common/query/read/scan.h"

/* Adds the gaps, and marks the functions whose counts are partial. Call it before any calls are
 * read. */
void savings_begin_profile(struct scan *scan);

#endif
