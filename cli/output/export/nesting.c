#include "cli/output/export/nesting.h"

#include "common/format/format.h"

/* Starts and durations are each rounded to a nanosecond. */
enum { ROUNDING_NS = 2 };

/* The profile keeps only the leading bits of a long duration. */
static uint64_t end_error_ns(const struct span *span)
{
    return ROUNDING_NS + (span->end_ns - span->start_ns) / (EVENT_LONG >> EVENT_LONG_SHIFT);
}

static bool begins_within(const struct span *earlier, const struct span *span)
{
    if (earlier->start_ns != span->start_ns)
        return earlier->start_ns > span->start_ns;
    return earlier->end_ns > span->start_ns || earlier->depth > span->depth;
}

/* A later span takes all of a run of siblings or none, so old runs can be kept as one span each. */
static void make_room(struct nesting *nesting)
{
    struct span *last = nesting->spans;
    for (size_t i = 1; i < nesting->count; i++) {
        const struct span *next = &nesting->spans[i];
        bool crowded = last - nesting->spans >= NESTING_SPANS / 4;
        if (i < NESTING_SPANS / 2 && (next->depth == last->depth || crowded))
            last->end_ns = next->end_ns;
        else
            *++last = *next;
    }
    nesting->count = (size_t)(last - nesting->spans) + 1;
}

bool nesting_add(struct nesting *nesting, struct span *span)
{
    uint64_t start_ns = span->start_ns, end_ns = span->end_ns;
    size_t kept = nesting->count;
    while (kept && begins_within(&nesting->spans[kept - 1], span))
        kept--;

    uint64_t free_ns = kept ? nesting->spans[kept - 1].end_ns : 0;
    if (start_ns + ROUNDING_NS < free_ns)
        return false;
    if (start_ns < free_ns)
        start_ns = free_ns;
    if (kept < nesting->count) {
        uint64_t first_ns = nesting->spans[kept].start_ns;
        if (first_ns <= free_ns)
            return false;
        if (start_ns >= first_ns)
            start_ns = first_ns - 1;
    }

    uint64_t last_ns = nesting->count ? nesting->spans[nesting->count - 1].end_ns : 0;
    if (end_ns + end_error_ns(span) < last_ns)
        return false;
    if (end_ns < last_ns)
        end_ns = last_ns;

    nesting->count = kept;
    if (kept == NESTING_SPANS)
        make_room(nesting);
    span->start_ns = start_ns;
    span->end_ns = end_ns;
    nesting->spans[nesting->count++] = (struct span){start_ns, end_ns, span->depth};
    return true;
}
