/* The profile's section for CPROF_HEAP. docs/heap.md says what the figures mean.
 *
 * A process's peak is never added up by its writers. They only raise `peak_mark` when they are
 * about to free a block at a new high. A count that is touched under a new mark first saves what it
 * held, so its part of the peak is that if it has seen the mark, and else what it holds now. */
#ifndef CPROF_COMMON_FORMAT_HEAP_H
#define CPROF_COMMON_FORMAT_HEAP_H

#include "common/format/format.h"

/* Its data is a profile_ref: the list of profile_heap. */
#define PROFILE_SECTION_HEAP "heap"

enum heap_mode { HEAP_OFF, HEAP_EXACT, HEAP_SAMPLED };

/* The blocks that one program allocated in one process. A forked child starts with none. */
struct profile_heap {
    profile_ref next, process;
    profile_ref owners;
    uint32_t mode;          /* enum heap_mode */
    uint64_t peak_mark;     /* about the peak, in bytes; it only rises */
    uint64_t missed_blocks; /* there was no room to follow them */
    /* The kernel's figures at resident_ticks, which is 0 if there are none. */
    uint64_t resident_ticks;
    uint64_t resident_bytes, anonymous_bytes, most_resident_bytes;
    uint64_t table_bytes; /* the part of anonymous_bytes that cprof took to follow blocks */
};

enum { HEAP_SAMPLE_BYTES = 512 << 10 }; /* what a sample of a small block stands for */
enum { HEAP_SIZE_BUCKETS = 32 };

/* Bucket n has the sizes above 2^(n-1), up to 2^n. The last has all larger ones too. */
static inline unsigned heap_size_bucket(uint64_t size)
{
    unsigned bucket = size > 1 ? 64 - (unsigned)__builtin_clzll(size - 1) : 0;
    return bucket < HEAP_SIZE_BUCKETS ? bucket : HEAP_SIZE_BUCKETS - 1;
}

/* The blocks that one thread allocated with one stack and one record. With HEAP_SAMPLED, the counts
 * are already scaled up. */
struct profile_heap_owner {
    /* That thread alone writes the first two cache lines. */
    uint64_t blocks, bytes;
    uint64_t freed_blocks, freed_bytes;
    uint64_t temporary;
    uint64_t seen_mark, bytes_at_mark; /* the latter of bytes less freed_bytes */
    uint64_t next_review;              /* for the writer alone */

    profile_ref next, thread;
    profile_ref record; /* 0 if the call was not recorded */
    profile_ref op;
    profile_ref stack; /* 0 if unknown */
    profile_ref sizes; /* HEAP_SIZE_BUCKETS counts of 64 bits; 0 while all have one size */
    uint64_t rises;    /* how often the live bytes have passed their high by a sixteenth */
    uint64_t least_size, most_size;
    uint64_t first_ticks, last_rise_ticks;

    /* What other threads have freed. */
    struct profile_heap_returns {
        uint64_t blocks, bytes;
        uint64_t seen_mark, bytes_at_mark;
    } returned;
    uint64_t high_bytes; /* at the last rise */
    uint64_t reserved[3];
};

_Static_assert(sizeof(struct profile_heap_owner) == 192, "three cache lines");

#endif
