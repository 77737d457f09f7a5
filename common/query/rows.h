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

/* Likewise for blocks, with the histogram of their sizes. */
void rows_add_blocks(struct report *report, const struct call *call, const struct counts *counts,
                     const struct bin *bins, size_t bin_count);

/* Likewise for the calls of one interval. With request_uses_history(), report.table takes only
 * these, and the other tables still hold the whole run. */
void rows_add_dated(struct report *report, const struct call *call, const struct counts *counts,
                    const struct bin *bins, size_t bin_count);

/* Whether the overview leaves out the file of such calls, unless they failed or have a row already.
 */
bool rows_are_too_light_to_name(const struct report *report, uint64_t calls, uint64_t total_ns);

/* Whether the request's patterns and conditions let a call into report.table. */
static inline bool rows_keep(struct report *report, const struct call *call)
{
    const struct call_filter *filter = report->request.filter;
    return call->function->selected && (!filter || filter->keeps(report, call, 0));
}

/* The call at `path`, one of those that enclose `inner`. A profile keeps only its function, so it
 * is taken to be like `inner` wherever it can be. That way nothing is ever counted twice. */
struct call rows_enclosing_call(const struct call *inner, const struct path *path);

/* The function of every row in a roll-up. There, a call adds nothing to the total if an enclosing
 * call may be in the same row, and bytes that an enclosing call reports are left out. */
extern const struct function rows_all_functions;

#endif
