/* Stretches of addresses, searched by an address inside them. */
#ifndef CPROF_CLI_MODEL_DEBUG_EXTENTS_H
#define CPROF_CLI_MODEL_DEBUG_EXTENTS_H

#include "common/base/pool.h"

struct extent {
    uint64_t start, size;
    const void *owner;
};

/* `extents` is a list of struct extent. */
void extents_add(struct list *extents, struct pool *pool, uint64_t start, uint64_t size,
                 const void *owner);

/* Call it before a search. Extents with one start keep their order. */
void extents_sort(struct list *extents, struct pool *pool);

/* How many extents start at or before `address`. */
size_t extents_up_to(const struct list *extents, uint64_t address);

/* The last extent that starts at or before `address`, if it reaches it; else NULL. */
const struct extent *extents_find(const struct list *extents, uint64_t address);

#endif
