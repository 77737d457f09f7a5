/* What changed between two runs. */
#ifndef CPROF_COMMON_QUERY_COMPARE_DIFF_H
#define CPROF_COMMON_QUERY_COMPARE_DIFF_H

#include "common/query/compare/gate.h"
#include "common/query/kinds.h"

struct change {
    const struct pair *pair;
    uint64_t figures; /* a bit for each column that changed; for a time, by more than noise */
};

struct regression {
    const struct pair *pair;
    const struct gate *gate;
};

struct diff {
    struct report *reports[SIDES];
    struct list changes;     /* struct change: every row, the largest change first */
    struct list regressions; /* struct regression, in the same order */
};

static inline bool diff_has_times(const struct diff *diff)
{
    return kind_has_times(diff->reports[BEFORE]) && kind_has_times(diff->reports[AFTER]);
}

static inline const char *diff_side_name(enum side side)
{
    return side == BEFORE ? "old" : "new";
}

/* Fills in the lists, given the reports. */
void diff_compare(struct diff *diff, const struct gates *gates);

#endif
