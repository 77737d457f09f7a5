#include "common/query/compare/diff.h"

#include "common/query/compare/doubts.h"

_Static_assert(COLUMN_IDS <= 64, "a bit for each column");

static bool has_changed(const struct noise *noise, const struct pair *pair, enum column_id id)
{
    uint64_t before = pair_figure(pair, BEFORE, id), after = pair_figure(pair, AFTER, id);
    return before != after && noise_least(noise, pair, after > before ? AFTER : BEFORE, id) > 0;
}

static uint64_t changed_figures(const struct diff *diff, const struct noise *noise,
                                const struct pair *pair)
{
    bool has_times = diff->has_times && !noise_hides_times(noise, pair);
    uint64_t figures = 0;
    for (const enum column_id *id = kind_of(diff->reports[AFTER])->compared; *id != COLUMN_IDS;
         id++) {
        if (columns[*id].unit != UNIT_NS || has_times)
            figures |= (uint64_t)has_changed(noise, pair, *id) << *id;
    }
    return figures;
}

/* What orders changes, after their kind's own figure. A table ends at the last change that it can
 * show, so any figure that it leaves out must come after those that it has. */
static const enum column_id ordering[] = {COLUMN_LIVE,      COLUMN_TOTAL, COLUMN_P99,
                                          COLUMN_P50,       COLUMN_CALLS, COLUMN_ERRORS,
                                          COLUMN_TEMPORARY, COLUMN_BYTES};

enum { SIZES = 1 + sizeof ordering / sizeof *ordering };

struct sized_change {
    struct change change; /* first, so that one list holds these and plain ones */
    uint64_t sizes[SIZES];
};

static void measure_change(struct sized_change *sized, const struct kind *kind)
{
    const struct pair *pair = match_pair(sized->change.match);
    for (size_t i = 0; i < SIZES; i++) {
        enum column_id id = i ? ordering[i - 1] : kind->sort;
        if (!(sized->change.figures >> id & 1))
            continue;
        uint64_t before = pair_figure(pair, BEFORE, id), after = pair_figure(pair, AFTER, id);
        sized->sizes[i] = after > before ? after - before : before - after;
    }
}

static bool is_larger(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct sized_change *left = a, *right = b;
    for (size_t i = 0; i < SIZES; i++) {
        if (left->sizes[i] != right->sizes[i])
            return left->sizes[i] > right->sizes[i];
    }
    return left->change.figures > right->change.figures;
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

static void find_changes(struct diff *diff, const struct noise *noise, const struct list *matches)
{
    struct pool *pool = diff->reports[AFTER]->pool;
    struct change *same = pool_take(pool, matches->count * sizeof *same), *end = same;
    LIST_EACH (const struct match, match, matches) {
        struct change change = {match, changed_figures(diff, noise, match_pair(match))};
        if (!change.figures) {
            *end++ = change;
            continue;
        }
        struct sized_change *sized = list_add_new(&diff->changes, pool, sizeof *sized);
        sized->change = change;
        measure_change(sized, kind_of(diff->reports[AFTER]));
    }
    list_sort(&diff->changes, pool, is_larger, NULL);
    while (same != end)
        list_add(&diff->changes, pool, same++);
}

static void compare_rows(struct diff *diff, const struct gates *gates)
{
    struct list matches = pairs_match(diff->sides, ACROSS_RUNS);
    struct noise noise = noise_measure(diff->reports, &matches);
    find_changes(diff, &noise, &matches);
    LIST_EACH (const struct change, change, &diff->changes) {
        for (const struct gate *gate = gates->items; gate != gates->items + gates->count; gate++) {
            if (!gate->is_doubted && !gate->of_run &&
                gate_trips(gate, &noise, match_pair(change->match)))
                add_regression(diff, &diff->regressions,
                               (struct regression){gate, .match = change->match});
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
