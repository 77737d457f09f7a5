/* One figure over the runs of each side of a comparison. */
#ifndef CPROF_COMMON_QUERY_COMPARE_SPREAD_H
#define CPROF_COMMON_QUERY_COMPARE_SPREAD_H

#include "common/query/report.h"

enum side { BEFORE, AFTER, SIDES };

enum { MOST_RUNS = 256 };

/* The reports of one side's runs: from 1 to MOST_RUNS, all with the same request. */
struct runs {
    size_t count;
    struct report *reports[MOST_RUNS];
};

/* Zero is empty. */
struct spread {
    size_t count;
    uint64_t values[MOST_RUNS]; /* ascending */
};

void spread_add(struct spread *spread, uint64_t value);

/* The value that stands for all: the median, or of times the lower quartile, since a busy machine
 * only ever adds to them. The spread must not be empty. */
uint64_t spread_typical(const struct spread *spread, bool is_time);

/* How surely the runs of one side lie above those of the other, by their ranks alone. */
struct evidence {
    bool is_apart;   /* every one does, which means little of a few runs */
    bool is_likely;  /* chance gives that about once in 40 times; it takes 4 runs a side */
    bool is_certain; /* about once in 1,000; it takes 7 */
};

struct evidence spread_evidence(const struct spread *lower, const struct spread *higher);

static inline enum side side_opposite(enum side side)
{
    return side == BEFORE ? AFTER : BEFORE;
}

static inline const char *side_name(enum side side)
{
    return side == BEFORE ? "old" : "new";
}

#endif
