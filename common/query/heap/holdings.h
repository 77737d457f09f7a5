/* What a run with CPROF_HEAP held, for the first screen and the findings. */
#ifndef CPROF_COMMON_QUERY_HEAP_HOLDINGS_H
#define CPROF_COMMON_QUERY_HEAP_HOLDINGS_H

#include "common/query/dimensions.h"

/* Of some blocks. A process's peak is its own, so peaks of several processes add up. */
struct heap_counts {
    uint64_t peak_bytes, live_bytes, live_blocks, temporary;
    uint64_t least_size, most_size;
    uint64_t growing_bytes; /* those of live_bytes whose owners kept growing up to the end */
};

/* The blocks that were allocated at one address. */
struct heap_line {
    struct place *site; /* may be NULL */
    uint64_t calls, bytes;
    struct heap_counts heap;
    uint64_t growing_ns; /* the longest that any of its owners kept growing */
};

struct holdings {
    uint64_t processes; /* that followed their blocks; 0 without a heap */
    bool is_sampled;
    uint64_t calls, bytes;
    struct heap_counts heap;
    /* The kernel's figures, of the processes that have any, at the last reading of each. */
    uint64_t resident_bytes, anonymous_bytes, most_resident_bytes;
    uint64_t table_bytes; /* cprof's part of anonymous_bytes */
    struct map holders;   /* struct heap_line; only with WANT_OVERVIEW */
};

/* Whether heap rows by these dimensions are functions, each with all that it and its callees hold.
 */
static inline bool holdings_are_a_tree(unsigned by)
{
    return (by & (BY_PATH | BY_STACK)) == BY_PATH;
}

/* `sum_calls` is how many allocations `sum` has so far. */
void heap_counts_add(struct heap_counts *sum, uint64_t sum_calls, const struct heap_counts *part);

enum holder_order { HOLDERS_BY_PEAK, HOLDERS_BY_LIVE, HOLDERS_BY_GROWTH, HOLDERS_BY_TEMPORARY };

/* Fills `lines` with the leading holders, where those of one line count as one. Returns how many
 * there are, up to `most`. Only the leaders' sites are resolved. */
size_t holdings_lead(struct holdings *holdings, struct names *names, enum holder_order order,
                     struct heap_line *lines, size_t most);

/* "grow (list.c:12)" */
void heap_line_describe(struct text *out, struct names *names, const struct heap_line *holder);

#endif
