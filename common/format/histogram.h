/* Duration buckets: exact below 32 ticks, then 16 to an octave, so that the middle of a bucket is
 * within 3.2% of anything in it. */
#ifndef CPROF_COMMON_FORMAT_HISTOGRAM_H
#define CPROF_COMMON_FORMAT_HISTOGRAM_H

#include <stdint.h>

#include "common/format/format.h"

enum { HISTOGRAM_BUCKETS = 61 * 16 };

static inline unsigned histogram_bucket(uint64_t ticks)
{
    unsigned shift = (63 ^ (unsigned)__builtin_clzll(ticks | 16)) - 4;
    return shift * 16 + (unsigned)(ticks >> shift);
}

/* The same below 2^28 ticks, where fewer steps wait for each other. */
static inline unsigned histogram_short_bucket(uint32_t ticks)
{
    unsigned top = 31 ^ (unsigned)__builtin_clz(ticks | 16);
    return (top - 4) * 16 + (ticks * 16 >> top);
}

/* The least duration in a bucket. */
static inline uint64_t histogram_floor(unsigned bucket)
{
    return bucket < 32 ? bucket : (uint64_t)(16 + bucket % 16) << (bucket / 16 - 1);
}

static inline uint64_t histogram_middle(unsigned bucket)
{
    return histogram_floor(bucket) + (bucket < 32 ? 0 : (uint64_t)1 << (bucket / 16 - 2));
}

struct histogram_entry {
    uint32_t bucket, count;
};

static inline struct histogram_entry histogram_entry(const struct profile_histogram *block,
                                                     unsigned index)
{
    uint32_t word = __atomic_load_n(&block->counts[index], __ATOMIC_RELAXED);
    if (block->first_bucket == HISTOGRAM_SPARSE)
        return (struct histogram_entry){word >> HISTOGRAM_SPARSE_SHIFT, (uint16_t)word};
    /* A long block that starts at an odd multiple of the short size wraps around. */
    unsigned first = block->first_bucket;
    unsigned offset = block->buckets == HISTOGRAM_FIRST_BUCKETS
                          ? (index - first) % HISTOGRAM_FIRST_BUCKETS
                          : index;
    return (struct histogram_entry){first + offset, word};
}

#endif
