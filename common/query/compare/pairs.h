/* The rows of two reports, matched by name. */
#ifndef CPROF_COMMON_QUERY_COMPARE_PAIRS_H
#define CPROF_COMMON_QUERY_COMPARE_PAIRS_H

#include "common/query/compare/match_keys.h"
#include "common/query/compare/spread.h"
#include "common/query/figures.h"

struct pair {
    const char *keys[KEY_COLUMNS]; /* by enum column_id; NULL where a row has none */
    struct row rows[SIDES];        /* counts and bins; no calls on a side that lacks the row */
    const struct function *function;
    /* On a side with several runs, the row of each; `rows` then has a typical one. Else NULL. */
    struct row *of_runs[SIDES];
    size_t run_counts[SIDES];
    /* Across runs, a site is a whole function, and keys[COLUMN_SOURCE] only shows where to look: it
     * is the new side's line with the most calls, or else the most time. */
    bool has_more_sources;
};

/* The rows that make one pair. It only points at them, and so takes a tenth of the memory. */
struct match {
    struct matcher *matcher;
    const struct member *last;
    uint32_t timed; /* the calls of all its rows, as far as this counts */
    bool is_wanted; /* its figures meet --where in some run */
};

/* Whether pairs across runs can have this key. */
bool pairs_show_key(enum column_id id);

/* Lists the matches that are wanted. The reports must outlast the list; the side before may have
 * none. */
struct list pairs_match(const struct runs sides[SIDES], enum matching matching);

/* A pair lasts until that of another match of the same list is asked for. Its keys last as long as
 * the reports. */
const struct pair *match_pair(const struct match *match);

/* Likewise, but made anew, for the caller to change. */
struct pair *match_unfold(const struct match *match);

/* A figure of each of a side's runs. Errors leave out retries, which depend on timing. */
void pair_spread(const struct pair *pair, enum side side, enum column_id id, struct spread *spread);

/* The typical one of those. */
uint64_t pair_figure(const struct pair *pair, enum side side, enum column_id id);

/* Whether any of the side's runs has the row. */
bool pair_is_on(const struct pair *pair, enum side side);

#endif
