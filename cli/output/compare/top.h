/* One frame of the live view, as text. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_TOP_H
#define CPROF_CLI_OUTPUT_COMPARE_TOP_H

#include "common/query/compare/interval.h"
#include "common/query/kinds.h"

struct top_view {
    struct report *report; /* the latest reading, with its threads */
    struct interval *interval;
    uint64_t interval_ns;
    bool whole_run;
    enum column_id sort; /* one that its kind watches */
    const char *filter;  /* keeps the lines that hold it, in any letter case */
    /* From top_arrange(). */
    struct counts all;
    struct list lines;
    struct pool space; /* holds them; for the view's owner to heap_pool_free() */
};

/* Chooses and sorts the rows, whenever any of the view's other fields has changed. */
void top_arrange(struct top_view *view);

const char *top_column_title(enum column_id id);

/* Each writes whole lines, safe for a terminal. The tables start with a line of titles, show up to
 * `most` rows from the `first` on, and return how many rows they have in all. */
void top_print_summary(const struct top_view *view, struct text *out);
size_t top_print_rows(const struct top_view *view, size_t first, size_t most, struct text *out);
size_t top_print_threads(const struct top_view *view, size_t first, size_t most, struct text *out);

#endif
