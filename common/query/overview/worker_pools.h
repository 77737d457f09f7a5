/* Worker pools: the threads or processes of one program that have one name but for a number, and so
 * are taken to share a job. */
#ifndef CPROF_COMMON_QUERY_OVERVIEW_WORKER_POOLS_H
#define CPROF_COMMON_QUERY_OVERVIEW_WORKER_POOLS_H

#include "common/query/report.h"

struct worker_pool_range {
    uint64_t least, most, sum;
};

struct worker_pool {
    const char *program, *name;
    uint64_t workers;
    struct worker_pool_range busy_ns; /* CPU time where that is known, else working time */
    struct worker_pool_range calls;
    int32_t busiest_tid;
    bool is_led_by_first; /* the busiest is its program's first thread */
    bool has_threads;     /* and not processes alone */
    bool lacks_totals;    /* a killed worker has none, so busy_ns is not all CPU time */
};

/* Once all of a thread's calls have been added. `stem` is its name without the number. */
void worker_pools_add(struct report *report, const struct thread *thread, const char *stem);

#endif
