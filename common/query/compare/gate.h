/* The limits of --fail-on. */
#ifndef CPROF_COMMON_QUERY_COMPARE_GATE_H
#define CPROF_COMMON_QUERY_COMPARE_GATE_H

#include "common/query/compare/noise.h"

/* How much one figure of any row may grow. */
struct gate {
    enum column_id id;
    bool is_percent;
    double growth;
    char limit[32]; /* "+10%" */
};

enum { MOST_GATES = 32 };

struct gates {
    size_t count;
    struct gate items[MOST_GATES];
};

bool gate_trips(const struct gate *gate, const struct noise *noise, const struct pair *pair);

/* "p99" for COLUMN_P99. */
struct figure gate_figure_name(enum column_id id);

#endif
