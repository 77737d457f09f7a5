/* What the table, the Markdown and the page of `diff` all say. Nothing here is escaped. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_DIFF_WORDS_H
#define CPROF_CLI_OUTPUT_COMPARE_DIFF_WORDS_H

#include "common/query/compare/diff.h"

enum { DIFF_SHOWN_GAPS = 5, DIFF_SHOWN_REGRESSIONS = 100 };

/* The figures that get a column, up to COLUMN_IDS. */
const enum column_id *diff_shown_figures(const struct diff *diff);

/* How many rows changed in one of those. They come first in diff->changes. */
size_t diff_changed_rows(const struct diff *diff);

/* "+150%", "new" or "gone". */
struct figure diff_growth(const struct pair *pair, enum column_id id);

/* "100 -> 250" if the figure changed; else the new value of the leading figures, or nothing. */
void diff_add_values(struct text *text, const struct change *change, enum column_id id);

/* "2 regressions", "within the limits" or the like. */
void diff_add_verdict(struct text *text, const struct diff *diff, bool is_gated);

/* "app, 1,200 calls in 3.1s (old.cprof)" */
void diff_add_side(struct text *text, const struct diff *diff, enum side side);

/* "1.2s", and with several runs "1.2s (1.1s to 1.4s)". */
void diff_add_run_value(struct text *text, const struct run_change *change, enum side side);

/* "+25%" or "+4.0%, within noise". */
void diff_add_run_growth(struct text *text, const struct run_change *change);

/* "12 rows with the same counts, and times within noise"; nothing without such rows. */
void diff_add_unchanged(struct text *text, const struct diff *diff);

/* "write: calls 100 -> 250 (+150%; the limit is +10%)" */
void diff_add_regression(struct text *text, const struct regression *regression);

/* Why a gate that the figures are past has not tripped. */
void diff_add_excuse(struct text *text, const struct regression *excused);

#endif
