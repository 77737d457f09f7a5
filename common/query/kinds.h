/* What differs between the kinds of rows, for the commands and their formats. A kind's figures are
 * marked in columns.def, and its reader is listed in read/readers.c. */
#ifndef CPROF_COMMON_QUERY_KINDS_H
#define CPROF_COMMON_QUERY_KINDS_H

#include "common/query/columns.h"

struct kind {
    const char *option; /* that asks for it; NULL for the usual kind */
    const char *noun;   /* "calls" */
    const char *remedy; /* what to say of a profile that has none; may be NULL */
    bool has_history;
    enum column_id sort, tree_sort;
    /* Lists up to COLUMN_IDS: the figures that `diff` judges, those that its table shows, and the
     * columns of `top`. */
    const enum column_id *compared, *changes, *watched;
};

extern const struct kind kinds[ROW_KINDS];

/* Calls as the history has them, without percentiles. */
extern const struct kind kind_of_dated_calls;

static inline const struct kind *kind_of(const struct report *report)
{
    const struct report_request *request = &report->request;
    return request->kind == ROWS_CALLS && request_uses_history(request) ? &kind_of_dated_calls
                                                                        : &kinds[request->kind];
}

/* How many calls, samples or blocks the profiles hold, whatever the question keeps of them. */
static inline uint64_t kind_recorded(const struct report *report)
{
    const uint64_t counts[ROW_KINDS] = {[ROWS_CALLS] = report->calls,
                                        [ROWS_CPU] = report->samples,
                                        [ROWS_HEAP] = report->holdings.calls};
    return counts[report->request.kind];
}

/* --timing off concerns calls alone. */
static inline bool kind_has_times(const struct report *report)
{
    return report->request.kind != ROWS_CALLS || report->timing != TIMING_OFF;
}

#endif
