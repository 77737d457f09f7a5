/* Which blocks are followed, and what each stands for. With HEAP_EXACT that is all, and themselves.
 *
 * With HEAP_SAMPLED, each thread picks bytes from those that it allocates, SAMPLING_MEAN_BYTES
 * apart on average and never closer than SAMPLING_WHOLE_BYTES. A smaller block than that is so
 * picked with a chance of exactly size / mean, and stands for the mean. A larger one is always
 * followed. */
#ifndef CPROF_PRELOAD_HEAP_SAMPLING_H
#define CPROF_PRELOAD_HEAP_SAMPLING_H

#include "preload/heap/state.h"

enum { SAMPLING_MEAN_BYTES = HEAP_SAMPLE_BYTES, SAMPLING_WHOLE_BYTES = SAMPLING_MEAN_BYTES / 2 };
enum { SAMPLING_FILTER_SLOTS = 1 << 18 };

struct sampling_locals {
    int64_t bytes_left; /* up to the next pick; always 0 with HEAP_EXACT */
    uint64_t random;    /* 0 before the thread's first allocation */
    uintptr_t
        latest; /* the block that it allocated last, if that is followed and none was freed since */
};

extern HIDDEN THREAD_LOCAL struct sampling_locals sampling_locals;

/* How many followed blocks have addresses of each hash. NULL with HEAP_EXACT. */
extern HIDDEN uint8_t *sampling_filter;

/* Begins HEAP_SAMPLED, or returns false if memory is out. */
bool sampling_start(void);

/* Call in a forked child, which would else pick the same bytes as its siblings. */
void sampling_forked(void);

/* True if the block is surely not followed. Else sampling_picks() has the last word. */
INLINE bool sampling_passes(uint64_t size)
{
    int64_t left = sampling_locals.bytes_left - (int64_t)size;
    if (UNLIKELY(size >= SAMPLING_WHOLE_BYTES || left <= 0))
        return false;
    sampling_locals.bytes_left = left;
    sampling_locals.latest = 0;
    return true;
}

bool sampling_picks(uint64_t size);

INLINE struct heap_weight sampling_weight(uint64_t size)
{
    if (!sampling_filter || size >= SAMPLING_WHOLE_BYTES || !size)
        return (struct heap_weight){1, size};
    return (struct heap_weight){(SAMPLING_MEAN_BYTES + size / 2) / size, SAMPLING_MEAN_BYTES};
}

/* Neighbours share a cache line of the filter, as they do of the heap. */
INLINE uint8_t *sampling_filter_slot(uintptr_t address)
{
    return &sampling_filter[(address >> 4) % SAMPLING_FILTER_SLOTS];
}

/* Call for each block that is about to be freed. */
INLINE bool sampling_may_follow(uintptr_t address)
{
    if (UNLIKELY(!sampling_filter ||
                 __atomic_load_n(sampling_filter_slot(address), __ATOMIC_RELAXED)))
        return true;
    sampling_locals.latest = 0;
    return false;
}

/* Tells the filter that a block has come (1) or gone (-1). Only with HEAP_SAMPLED. */
void sampling_count(uintptr_t address, int step);

#endif
