/* Adds a lane's light calls (common/format/files/light_calls.h) up, so that like ones are read as
 * one record's would be. */
#ifndef CPROF_COMMON_QUERY_READ_LIGHT_SUMS_H
#define CPROF_COMMON_QUERY_READ_LIGHT_SUMS_H

#include "common/format/files/light_calls.h"
#include "common/query/read/scan.h"

enum { LIGHT_BUCKETS = (LIGHT_TICK_BITS - 3) * 16 };

struct light_sum {
    /* As if they had a record, but for its histogram. Its subject is 0 for several files. */
    struct profile_record record;
    uint32_t error, second;
    uint32_t bucket_count;
    uint8_t buckets[LIGHT_BUCKETS]; /* those that have a count */
    uint32_t counts[LIGHT_BUCKETS]; /* by bucket */
};

typedef void light_receiver(void *context, const struct light_sum *sum);

/* Without `by_file`, calls on different files share a sum unless a first screen could name them. */
void light_sums_read(struct scan *scan, const struct lane *lane, bool by_file,
                     light_receiver *receive, void *context);

#endif
