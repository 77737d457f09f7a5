/* A pool on the heap that can be freed as a whole. Ends the command when memory runs out. */
#ifndef CPROF_CLI_MODEL_HEAP_POOL_H
#define CPROF_CLI_MODEL_HEAP_POOL_H

#include "common/base/pool.h"

struct pool heap_pool(void);
void heap_pool_free(struct pool *pool);

#endif
