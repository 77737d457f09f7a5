/* The figures of a whole run that are compared, as against those of its rows. */
#ifndef CPROF_COMMON_QUERY_COMPARE_RUN_FIGURES_H
#define CPROF_COMMON_QUERY_COMPARE_RUN_FIGURES_H

#include "common/query/columns.h"
#include "common/query/compare/spread.h"

struct run_figure {
    const char *name; /* in --fail-on and tables */
    const char *key;  /* in JSON */
    enum unit unit;
    uint64_t (*value)(const struct report *report);
    /* Why a run has no value that can be compared, or NULL if it has. */
    const char *(*why_unknown)(const struct report *report);
    /* The least that the value might have been in a luckier run, beside one of the other side. */
    double (*without_noise)(const struct report *report, const struct report *other);
};

/* Up to one without a name. */
extern const struct run_figure run_figures[];

struct run_change {
    const struct run_figure *figure;
    struct spread spreads[SIDES];
    uint64_t typical[SIDES];
    bool has_changed; /* by more than noise */
    double
        least_after; /* what the new side has for certain, or 0 if that is no more than the old */
};

/* False if some run lacks the figure. */
bool run_figure_compare(const struct run_figure *figure, const struct runs sides[SIDES],
                        struct run_change *change);

#endif
