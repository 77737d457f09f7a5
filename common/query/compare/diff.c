#include "common/query/compare/diff.h"

#include "common/query/compare/doubts.h"

_Static_assert(COLUMN_IDS <= 64, "a bit for each column");

static bool has_changed(const struct noise *noise, const struct pair *pair, enum column_id id)
{
    uint64_t before = pair_figure(pair, BEFORE, id), after = pair_figure(pair, AFTER, id);
    return before != after && noise_least(noise, pair, after > before ? AFTER : BEFORE, id) > 0;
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

static struct report *typical_run(const struct runs *runs)
{
    struct spread elapsed = {0};
    for (size_t i = 0; i < runs->count; i++)
        spread_add(&elapsed, runs->reports[i]->elapsed_ns);
    struct report *const *report = runs->reports;
    while ((*report)->elapsed_ns != spread_typical(&elapsed, true))
        report++;
    return *report;
}

static void add_regression(struct diff *diff, struct list *list, struct regression regression)
{
    *(struct regression *)list_add_new(list, diff->reports[AFTER]->pool, sizeof regression) =
        regression;
}

static void compare_runs(struct diff *diff, const struct gates *gates)
{
    struct pool *pool = diff->reports[AFTER]->pool;
    for (const struct run_figure *figure = run_figures; figure->name; figure++) {
        struct run_change *change = pool_take(pool, sizeof *change);
        if (!run_figure_compare(figure, diff->sides, change))
            continue;
        list_add(&diff->run_changes, pool, change);
        for (const struct gate *gate = gates->items; gate != gates->items + gates->count; gate++) {
            double allowed = gate_allows(gate, change->typical[BEFORE]);
            bool trips = change->least_after > allowed;
            if (gate->of_run == figure && !gate->is_doubted &&
                (double)change->typical[AFTER] > allowed && (trips || !gate->is_implied))
                add_regression(diff, trips ? &diff->regressions : &diff->excused,
                               (struct regression){gate, .run = change});
        }
    }
}

static void compare_rows(struct diff *diff, const struct gates *gates)
{
    struct pool *pool = diff->reports[AFTER]->pool;
    const struct kind *kind = kind_of(diff->reports[AFTER]);
    struct list pairs = pairs_match(diff->sides, ACROSS_RUNS);
    struct noise noise = noise_measure(diff->reports, &pairs);
    LIST_EACH (const struct pair, pair, &pairs) {
        struct change *change = list_add_new(&diff->changes, pool, sizeof *change);
        change->pair = pair;
        for (const enum column_id *id = kind->compared; *id != COLUMN_IDS; id++) {
            if (columns[*id].unit != UNIT_NS || diff->has_times)
                change->figures |= (uint64_t)has_changed(&noise, pair, *id) << *id;
        }
    }
    list_sort(&diff->changes, pool, is_larger, kind);
    LIST_EACH (const struct change, change, &diff->changes) {
        for (const struct gate *gate = gates->items; gate != gates->items + gates->count; gate++) {
            if (!gate->is_doubted && gate_trips(gate, &noise, change->pair))
                add_regression(diff, &diff->regressions,
                               (struct regression){gate, .pair = change->pair});
        }
    }
}

void diff_compare(struct diff *diff, struct gates *gates)
{
    diff->has_times = true;
    for (enum side side = 0; side < SIDES; side++) {
        diff->reports[side] = typical_run(&diff->sides[side]);
        for (size_t i = 0; i < diff->sides[side].count; i++)
            diff->has_times &= kind_has_times(diff->sides[side].reports[i]);
    }
    diff->doubts = doubts_find(diff->sides, gates);
    compare_runs(diff, gates);
    compare_rows(diff, gates);
}
