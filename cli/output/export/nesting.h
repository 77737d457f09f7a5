/* Viewers need the events of a track to nest. This decides whether one does, as they arrive in
 * order of their ends, in fixed memory. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_NESTING_H
#define CPROF_CLI_OUTPUT_EXPORT_NESTING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    uint64_t start_ns, end_ns;
    uint64_t depth; /* in the call tree */
};

enum { NESTING_SPANS = 1024 };

/* The spans that nothing encloses yet, oldest first. A count of 0 is empty. */
struct nesting {
    size_t count;
    struct span spans[NESTING_SPANS];
};

/* Adds a span, unless it partly overlaps an earlier one. Its edges may move by a rounding error, so
 * that it starts strictly before what it encloses and ends no sooner. */
bool nesting_add(struct nesting *nesting, struct span *span);

#endif
