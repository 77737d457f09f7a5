/* The names that tools see. An operation's id is its op's plus one; a kind's is its name's. */
#ifndef CPROF_PRELOAD_ANNOTATE_REGISTRY_H
#define CPROF_PRELOAD_ANNOTATE_REGISTRY_H

#include <stdint.h>

#include "include/cprof_tool.h"

/* An op's kind, or 0 if it names nothing or memory is out. Async-signal-safe. */
cprof_kind registry_kind(uint32_t op);

#endif
