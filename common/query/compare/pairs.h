/* The rows of two reports, matched by name. */
#ifndef CPROF_COMMON_QUERY_COMPARE_PAIRS_H
#define CPROF_COMMON_QUERY_COMPARE_PAIRS_H

#include "common/query/columns.h"
#include "common/query/figures.h"

enum side { BEFORE, AFTER, SIDES };

struct pair {
    const char *keys[KEY_COLUMNS]; /* by enum column_id; NULL where a row has none */
    struct row rows[SIDES];        /* counts and bins; no calls on a side that lacks the row */
    const struct function *function;
};

/* Across runs, rows are not told apart by what changes from one run or build to the next: ids,
 * hosts, line numbers and addresses. */
enum matching { WITHIN_A_RUN, ACROSS_RUNS };

bool pairs_use_key(enum matching matching, enum column_id id);

/* Lists struct pair. Both reports have the same dimensions, and must outlast the list; the one
 * before may be NULL. */
struct list pairs_match(struct report *const reports[SIDES], enum matching matching);

/* A figure of one side. Errors leave out retries, which depend on timing. */
uint64_t pair_figure(const struct pair *pair, enum side side, enum column_id id);

#endif
