/* With CPROF_HEAP, the memory that a program maps for itself counts beside its blocks. */
#ifndef CPROF_PRELOAD_WRAP_BLOCKS_ANONYMOUS_H
#define CPROF_PRELOAD_WRAP_BLOCKS_ANONYMOUS_H

#include "preload/wrap/call/call.h"

/* What to call in place of a prepared call's real function, or NULL. */
wrap_function *anonymous_stand_in(const struct wrap_call *call);

#endif
