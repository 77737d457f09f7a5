#include "common/query/compare/interval.h"

#include "common/query/where.h"

struct interval {
    struct list matches;
    /* Where each of a report's rows is a pair, there are no matches. */
    struct report *alone;
    struct match_keys keys;
    struct pair pair;
};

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

static bool has_namesakes(struct report *report)
{
    struct map seen = {0};
    LIST_EACH (const struct function, function, &report->names.functions.entries)
        map_get(&seen, report->pool, &function->name, sizeof function->name, sizeof function->name);
    return seen.entries.count < report->names.functions.entries.count;
}

/* Rows that read alike make one pair. Two locks may have one name, as may two sampled functions. */
static bool rows_may_read_alike(struct report *report)
{
    return report->table.by & (BY_LOCK | BY_STACK | BY_PATH | BY_ERROR) ||
           report->request.kind != ROWS_CALLS || has_namesakes(report);
}

struct interval *interval_between(struct report *const reports[SIDES])
{
    struct runs sides[SIDES] = {{reports[BEFORE] != NULL, {reports[BEFORE]}},
                                {1, {reports[AFTER]}}};
    struct interval *interval = pool_take(reports[AFTER]->pool, sizeof *interval);
    if (reports[BEFORE] || rows_may_read_alike(reports[AFTER])) {
        interval->matches = pairs_match(sides, WITHIN_A_RUN);
        return interval;
    }
    interval->alone = reports[AFTER];
    interval->pair.run_counts[AFTER] = 1;
    match_keys_start(&interval->keys, sides, WITHIN_A_RUN);
    interval->keys.only_shown = true;
    match_keys_begin_run(&interval->keys, interval->alone);
    return interval;
}

size_t interval_pair_count(const struct interval *interval)
{
    return interval->alone ? interval->alone->table.rows.entries.count : interval->matches.count;
}

static struct pair *pair_of_row(struct interval *interval, size_t index, bool needs_keys)
{
    const struct row *row = table_row(&interval->alone->table, index);
    if (!where_keeps_row(interval->alone, row))
        return NULL;
    struct pair *pair = &interval->pair;
    pair->function = row->key.function;
    pair->keys[COLUMN_NAME] = row->key.function->name;
    pair->rows[AFTER].counts = row->counts;
    pair->rows[AFTER].bins = row->bins;
    pair->rows[AFTER].bin_count = row->bin_count;
    if (needs_keys) {
        const char *texts[KEY_COLUMNS];
        match_keys_find(&interval->keys, row, texts);
        for (size_t i = 0; i < interval->keys.used.count; i++)
            pair->keys[interval->keys.used.ids[i]] = texts[i];
    }
    return pair;
}

const struct pair *interval_pair(struct interval *interval, size_t index, bool needs_keys)
{
    struct pair *pair = interval->alone ? pair_of_row(interval, index, needs_keys)
                                        : match_unfold(interval->matches.items[index]);
    if (!pair)
        return NULL;
    if (!interval->alone)
        subtract(&pair->rows[AFTER], &pair->rows[BEFORE]);
    const struct counts *counts = &pair->rows[AFTER].counts;
    return counts->calls || counts->timed || counts->heap.live_bytes ? pair : NULL;
}
