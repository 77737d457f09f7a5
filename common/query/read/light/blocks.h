/* Finds the blocks that hold light calls (common/format/files/light_calls.h). */
#ifndef CPROF_COMMON_QUERY_READ_LIGHT_BLOCKS_H
#define CPROF_COMMON_QUERY_READ_LIGHT_BLOCKS_H

#include "common/format/files/light_calls.h"
#include "common/query/read/scan.h"

/* As much of a profile_light_calls as is within the file. */
struct light_block {
    const struct profile_light_call *calls;
    uint32_t count, second;
};

/* Adds the block at `ref` to a list of struct light_block. Returns the ref of the next, or 0. */
profile_ref light_blocks_add(struct scan *scan, profile_ref ref, struct list *blocks);

/* The self time of all the calls in such a list. */
uint64_t light_blocks_self_ticks(const struct list *blocks);

#endif
