/* What changed between two runs. */
#ifndef CPROF_COMMON_QUERY_COMPARE_DIFF_H
#define CPROF_COMMON_QUERY_COMPARE_DIFF_H

#include "common/query/compare/gate.h"
#include "common/query/kinds.h"

struct change {
    const struct match *match;
    uint64_t figures; /* a bit for each column that changed; for a time, by more than noise */
};

struct regression {
    const struct gate *gate;
    const struct match *match;    /* for a gate on rows */
    const struct run_change *run; /* for one on the whole run */
};

struct diff {
    struct runs sides[SIDES];
    struct report *reports[SIDES]; /* a typical run of each */
    struct list run_changes;       /* struct run_change: the figures that every run has */
    struct list changes;           /* struct change: every row, the largest change first */
    struct list regressions;       /* struct regression: the whole run's, then in the same order */
    struct list excused; /* likewise: figures of the run that only noise keeps in bounds */
    struct list doubts;  /* a sentence for each gate that cannot be judged */
    bool has_times;      /* the rows of every run do */
};

/* Fills in the rest, given the sides, and marks the gates that cannot be judged. */
void diff_compare(struct diff *diff, struct gates *gates);

#endif
