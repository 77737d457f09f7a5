/* A pool that can be emptied and filled again, on memory that it borrows from another for good. */
#ifndef CPROF_COMMON_BASE_RECYCLER_H
#define CPROF_COMMON_BASE_RECYCLER_H

#include "common/base/pool.h"

/* Set `lender`, and leave the rest zero. */
struct recycler {
    struct pool *lender;
    struct pool pool;
    struct list blocks;
};

/* Ends the life of all that its pool has given, and returns the pool. */
struct pool *recycler_empty(struct recycler *recycler);

#endif
