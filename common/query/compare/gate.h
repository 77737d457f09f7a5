/* The limits of --fail-on. */
#ifndef CPROF_COMMON_QUERY_COMPARE_GATE_H
#define CPROF_COMMON_QUERY_COMPARE_GATE_H

#include "common/query/compare/noise.h"
#include "common/query/compare/run_figures.h"

/* How much one figure of the whole run, or of any row, may grow. */
struct gate {
    const struct run_figure *of_run; /* NULL for a figure of rows, which is `id` */
    enum column_id id;
    bool is_doubted; /* the profiles lack the data for it */
    bool is_implied; /* by another gate, and so left out where it cannot be judged */
    bool is_percent;
    double growth;
    char limit[32]; /* "+10%" */
};

enum { MOST_GATES = 32 };

struct gates {
    size_t count;
    struct gate items[MOST_GATES];
};

/* The most that a figure may grow to. */
double gate_allows(const struct gate *gate, uint64_t before);

/* False for a gate on the whole run. */
bool gate_trips(const struct gate *gate, const struct noise *noise, const struct pair *pair);

/* "p99" for COLUMN_P99. */
struct figure gate_name(const struct gate *gate);

static inline enum unit gate_unit(const struct gate *gate)
{
    return gate->of_run ? gate->of_run->unit : columns[gate->id].unit;
}

#endif
