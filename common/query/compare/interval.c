#include "common/query/compare/interval.h"

/* Takes as much as it can of *owed out of *count. */
static void settle(uint64_t *count, uint64_t *owed)
{
    uint64_t paid = *count < *owed ? *count : *owed;
    *count -= paid;
    *owed -= paid;
}

/* The clock's rate is refined as a program runs, which can move old calls to a neighbouring bin.
 * So each old bin is taken from the nearest bins that still hold calls. */
static void subtract_bins(struct row *after, const struct row *before)
{
    uint32_t above = 0;
    for (uint32_t i = 0; i < before->bin_count; i++) {
        struct bin old = before->bins[i];
        while (above < after->bin_count && after->bins[above].ns < old.ns)
            above++;
        for (uint32_t low = above, high = above; old.count && (low || high < after->bin_count);) {
            bool go_up = !low || (high < after->bin_count && after->bins[high].ns - old.ns <=
                                                                 old.ns - after->bins[low - 1].ns);
            settle(&after->bins[go_up ? high++ : --low].count, &old.count);
        }
    }
    while (after->bin_count && !after->bins[after->bin_count - 1].count)
        after->bin_count--;
}

static void subtract(struct row *after, const struct row *before)
{
    struct counts *counts = &after->counts, old = before->counts;
    settle(&counts->calls, &old.calls);
    settle(&counts->bytes, &old.bytes);
    settle(&counts->errors, &old.errors);
    settle(&counts->retries, &old.retries);
    settle(&counts->samples, &old.samples);
    settle(&counts->heap.temporary, &old.heap.temporary);
    settle(&counts->timed, &old.timed);
    settle(&counts->nested_ns, &old.nested_ns);
    settle(&counts->total_ns, &old.total_ns);
    settle(&counts->self_ns, &old.self_ns);
    if (counts->retries > counts->errors)
        counts->retries = counts->errors;
    subtract_bins(after, before);
    if (counts->max_ns <= old.max_ns + old.max_ns / 1000)
        counts->max_ns = row_percentile(after, 1000);
}

struct list interval_between(struct report *const reports[SIDES])
{
    struct runs sides[SIDES] = {{reports[BEFORE] != NULL, {reports[BEFORE]}},
                                {1, {reports[AFTER]}}};
    return pairs_match(sides, WITHIN_A_RUN);
}

const struct pair *interval_pair(const struct match *match)
{
    struct pair *pair = match_unfold(match);
    subtract(&pair->rows[AFTER], &pair->rows[BEFORE]);
    const struct counts *counts = &pair->rows[AFTER].counts;
    return counts->calls || counts->timed || counts->heap.live_bytes ? pair : NULL;
}
