/* The names that tools see. An operation's id is its op's plus one; a kind's is its name's. */
#ifndef CPROF_PRELOAD_ANNOTATE_SUBSCRIBERS_REGISTRY_H
#define CPROF_PRELOAD_ANNOTATE_SUBSCRIBERS_REGISTRY_H

#include <stdbool.h>
#include <stdint.h>

#include "include/cprof_tool.h"

struct registry_entry {
    uint16_t kind; /* 0 if the op names nothing or memory is out */
    bool has_stub; /* its calls come through return stubs */
} __attribute__((aligned(4)));

/* Async-signal-safe. */
struct registry_entry registry_entry(uint32_t op);

#endif
