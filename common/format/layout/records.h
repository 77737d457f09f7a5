/* The counts and durations of calls. Part of common/format/format.h. */
#ifndef CPROF_COMMON_FORMAT_LAYOUT_RECORDS_H
#define CPROF_COMMON_FORMAT_LAYOUT_RECORDS_H

#include "common/format/layout/header.h"

enum {
    HISTOGRAM_FIRST_BUCKETS = 128, /* in a long block, where most of a record's calls fall */
    HISTOGRAM_BLOCK_BUCKETS = 64,  /* in every other block */
    HISTOGRAM_SPARSE_BUCKETS = 14,
    HISTOGRAM_SPARSE = UINT16_MAX, /* as a block's first_bucket */
    HISTOGRAM_SPARSE_SHIFT = 16,
    RECORD_INLINE_DURATIONS = 6,
};

/* Counts for a run of buckets (common/format/histogram.h). Blocks that cover the same run add up.
 * A bucket's index is its number modulo `buckets`.
 * In a sparse block, each count has its own bucket above it, from bit HISTOGRAM_SPARSE_SHIFT on. */
struct profile_histogram {
    profile_ref next;
    uint16_t first_bucket, buckets;
    uint32_t counts[];
};

/* How a call ended: 0, an errno, or one of these plus a code. */
enum outcome {
    OUTCOME_ADDRINFO = 0x1000,  /* plus the negated EAI_ code */
    OUTCOME_HERRNO = 0x2000,    /* plus h_errno */
    OUTCOME_CONTENDED = 0x8000, /* a flag: the lock was held by another thread */
};

enum record_flag {
    RECORD_FOLDED = 1 << 0,    /* stands for files or locks that were too light to name */
    RECORD_COARSE = 1 << 1,    /* stands for several call sites and subjects */
    RECORD_UNROOTED = 1 << 2,  /* coarser still: its place in the tree is unknown */
    RECORD_ESTIMATED = 1 << 3, /* times come from samples, already scaled up */
    RECORD_UNBINNED = 1 << 4,  /* all calls were timed, but the histogram had no room for some */
    RECORD_VARIANT = 1 << 5,
    RECORD_ON_FIFO = 1 << 6,  /* reads from a named pipe, or has waited to open one */
    RECORD_CONTENDS = 1 << 7, /* without OP_ACQUIRES, yet it has been seen to wait for a lock */
    RECORD_ON_GIL = 1 << 8,   /* its lock is Python's */
    RECORD_INNER = 1 << 9,    /* an operator's malloc or free, whose time is in the operator's */
    /* Counts a call only while it is open, and has its file as the subject; see light_calls.h. */
    RECORD_LIGHT = 1 << 10,
};

/* One thread's calls of one function, from one site, on one subject.
 *
 * A call is counted as it begins. If it then fails, contends or keeps a stack, its result goes to a
 * variant, which counts it again: the calls that stayed with a record are its own less those of its
 * variants. A variant shares its record's node, site and subject. The histogram holds one count per
 * timed call; the others are still open, never returned, or ran while timing was off. */
struct profile_record {
    uint64_t key_site, key_place, key_object; /* for the writer alone, but see site_is_key() */
    uint64_t calls;
    uint64_t total_ticks;
    uint64_t amount;                 /* bytes, or ticks held with OP_ACQUIRES */
    profile_ref context;             /* for the writer alone */
    profile_ref first_histogram;     /* also on the list below */
    uint16_t quick_low, quick_count; /* for the writer alone, as is the rest of this cache line */
    union {
        struct {
            uint32_t countdown : 8;
            uint32_t stub : 24; /* or, in a record that needs none, a later record's hash */
        };
        uint32_t countdown_word;
    };

    int64_t child_ticks;           /* self time is total_ticks less this, and at least 0 */
    uint64_t min_ticks, max_ticks; /* when the histogram is not empty */
    profile_ref next;              /* in the thread's records, or in the record's variants */
    profile_ref node;
    profile_ref site;
    union {
        struct {
            profile_ref subject; /* see OP_ON_FILE and OP_ON_LOCK */
            profile_ref variants;
        };
        struct { /* with RECORD_VARIANT */
            profile_ref stack;
            uint32_t outcome;
        };
    };
    profile_ref histograms;
    /* Some durations, as bucket + 1. They add to the histograms. */
    uint16_t inline_buckets[RECORD_INLINE_DURATIONS];
    uint16_t flags;  /* enum record_flag */
    uint16_t weight; /* for the writer alone */
};

_Static_assert(sizeof(struct profile_record) == 128, "two cache lines, the hot one first");

/* No address has the top bit, which marks a key that a walk has made, or a line of Python. */
static inline bool site_is_key(uint64_t key_site)
{
    return key_site >> 63;
}

#endif
