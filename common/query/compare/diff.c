#include "common/query/compare/diff.h"

_Static_assert(COLUMN_IDS <= 64, "a bit for each column");

static bool has_changed(const struct noise *noise, const struct pair *pair, enum column_id id)
{
    uint64_t before = pair_figure(pair, BEFORE, id), after = pair_figure(pair, AFTER, id);
    if (before == after || columns[id].unit != UNIT_NS)
        return before != after;
    return noise_least_ns(noise, pair, after > before ? AFTER : BEFORE, id) > 0;
}

static uint64_t size_of_change(const struct change *change, enum column_id id)
{
    if (!(change->figures >> id & 1))
        return 0;
    uint64_t before = pair_figure(change->pair, BEFORE, id);
    uint64_t after = pair_figure(change->pair, AFTER, id);
    return after > before ? after - before : before - after;
}

static bool is_larger(const void *a, const void *b, const void *context)
{
    static const enum column_id usual[] = {COLUMN_TOTAL, COLUMN_P99,    COLUMN_P50,
                                           COLUMN_CALLS, COLUMN_ERRORS, COLUMN_BYTES};
    const struct kind *kind = context;
    for (size_t i = 0; i <= sizeof usual / sizeof *usual; i++) {
        enum column_id id = i ? usual[i - 1] : kind->sort;
        uint64_t left = size_of_change(a, id), right = size_of_change(b, id);
        if (left != right)
            return left > right;
    }
    return ((const struct change *)a)->figures > ((const struct change *)b)->figures;
}

void diff_compare(struct diff *diff, const struct gates *gates)
{
    struct pool *pool = diff->reports[AFTER]->pool;
    struct list pairs = pairs_match(diff->reports, ACROSS_RUNS);
    struct noise noise = noise_measure(diff->reports, &pairs);
    LIST_EACH (const struct pair, pair, &pairs) {
        struct change *change = list_add_new(&diff->changes, pool, sizeof *change);
        change->pair = pair;
        for (const enum column_id *id = kind_of(diff->reports[AFTER])->compared; *id != COLUMN_IDS;
             id++) {
            if (columns[*id].unit != UNIT_NS || diff_has_times(diff))
                change->figures |= (uint64_t)has_changed(&noise, pair, *id) << *id;
        }
    }
    list_sort(&diff->changes, pool, is_larger, kind_of(diff->reports[AFTER]));
    LIST_EACH (const struct change, change, &diff->changes) {
        for (const struct gate *gate = gates->items; gate != gates->items + gates->count; gate++) {
            if (gate_trips(gate, &noise, change->pair))
                *(struct regression *)list_add_new(&diff->regressions, pool,
                                                   sizeof(struct regression)) =
                    (struct regression){change->pair, gate};
        }
    }
}
