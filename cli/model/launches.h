/* Tells apart the launches of a job that has no name, as under MPICH, by when its ranks ran. */
#ifndef CPROF_CLI_MODEL_LAUNCHES_H
#define CPROF_CLI_MODEL_LAUNCHES_H

#include "common/base/pool.h"

struct rank_run {
    int64_t rank;
    uint64_t start_ns;
    uint64_t end_ns; /* 0 when it is running or was killed */
};

/* When the first rank of the newest launch started. `runs` is a list of rank_run, which this sorts.
 * It should include replaced profiles: a rank that ran twice is the best sign of two launches. */
uint64_t launches_newest_start_ns(struct list *runs, struct pool *pool);

#endif
