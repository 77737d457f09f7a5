/* The one way into a report's tables, for whatever reads a profile. */
#ifndef CPROF_COMMON_QUERY_ROWS_H
#define CPROF_COMMON_QUERY_ROWS_H

#include "common/query/report.h"

/* Adds `counts`, and the histogram of their durations, to the row for `call` in each table that the
 * request wants. A thread's calls must come together, for a row counts its threads as they change.
 */
void rows_add(struct report *report, const struct call *call, const struct counts *counts,
              const struct bin *bins, size_t bin_count);

/* Likewise for the other kinds of rows, which go to report.table alone. */
void rows_add_sampled(struct report *report, const struct call *call, const struct counts *counts);

#endif
