/* Properties of the query's sums and of histograms, on seeded random calls. The expected values
 * come from plain loops over the same calls. */
#include "common/format/histogram.h"
#include "common/query/compare/interval.h"
#include "tests/unit/random_calls.h"

enum { SEEDS = 40 };

static struct report *ask(struct workload *work, unsigned by, size_t calls)
{
    return ask_for(work, (struct report_request){.by = by}, calls);
}

static uint64_t binned(const struct row *row)
{
    uint64_t calls = 0;
    for (uint32_t i = 0; i < row->bin_count; i++)
        calls += row->bins[i].count;
    return calls;
}

/* However a function's calls are split, nothing is lost or counted twice. */
static void check_split_adds_up(struct workload *work, const struct function *function, unsigned by)
{
    struct counts truth = {0}, found = {0};
    uint64_t in_bins = 0;
    for (const struct made *made = work->made; made != work->made + CALLS; made++) {
        if (made->call.function != function)
            continue;
        truth.calls++;
        truth.bytes += made->counts.bytes;
        truth.errors += made->counts.errors;
        truth.self_ns += made->counts.self_ns;
        truth.total_ns += made->counts.total_ns;
        if (made->counts.max_ns > truth.max_ns)
            truth.max_ns = made->counts.max_ns;
    }
    const struct report *report = ask(work, by, CALLS);
    LIST_EACH (const struct row, row, &report->table.rows.entries) {
        CHECK(row->counts.self_ns <= row->counts.total_ns);
        if (row->key.function == function) {
            counts_add(&found, &row->counts);
            in_bins += binned(row);
        }
    }
    CHECK(found.calls == truth.calls && in_bins == truth.calls);
    CHECK(found.bytes == truth.bytes && found.errors == truth.errors);
    CHECK(found.self_ns == truth.self_ns && found.max_ns == truth.max_ns);
    CHECK(found.total_ns + found.nested_ns == truth.total_ns);
}

static void check_recursion_counts_once(struct workload *work)
{
    const struct report *report = ask(work, 0, CALLS);
    LIST_EACH (const struct row, row, &report->table.rows.entries) {
        uint64_t outermost_ns = 0, threads = 0;
        for (const struct made *made = work->made; made != work->made + CALLS; made++) {
            if (made->call.function != row->key.function)
                continue;
            outermost_ns += made->recursive ? 0 : made->counts.total_ns;
            threads |= 1UL << made->call.thread->tid;
        }
        CHECK(row->counts.total_ns == outermost_ns);
        CHECK(row->threads == (uint64_t)__builtin_popcountl(threads));
    }
}

static void check_regrouping_equals_asking(struct workload *work)
{
    /* Each report has its own copy of a folder's name. */
    unsigned coarse = any_dimensions() & ~BY_FOLDER;
    struct table regrouped = {.by = coarse};
    table_regroup(&regrouped, &work->pool, &ask(work, coarse | any_dimensions(), CALLS)->table,
                  NULL);
    const struct table *asked = &ask(work, coarse, CALLS)->table;
    CHECK(regrouped.rows.entries.count == asked->rows.entries.count);
    LIST_EACH (const struct row, row, &asked->rows.entries) {
        const struct row *same = table_lookup(&regrouped, &row->key);
        CHECK(same && same->counts.calls == row->counts.calls);
        CHECK(same->counts.self_ns == row->counts.self_ns &&
              same->counts.bytes == row->counts.bytes);
        CHECK(same->counts.min_ns == row->counts.min_ns &&
              same->counts.max_ns == row->counts.max_ns);
    }
}

static void check_an_interval_holds_the_later_calls(struct workload *work, size_t earlier)
{
    unsigned by = any_dimensions();
    struct interval *interval = interval_between(
        (struct report *[]){earlier ? ask(work, by, earlier) : NULL, ask(work, by, CALLS)});
    uint64_t calls = 0, in_bins = 0, self_ns = 0;
    for (size_t i = 0; i < interval_pair_count(interval); i++) {
        const struct pair *pair = interval_pair(interval, i, false);
        if (!pair)
            continue;
        calls += pair->rows[AFTER].counts.calls;
        self_ns += pair->rows[AFTER].counts.self_ns;
        in_bins += binned(&pair->rows[AFTER]);
    }
    for (size_t i = earlier; i < CALLS; i++)
        self_ns -= work->made[i].counts.self_ns;
    CHECK(calls == CALLS - earlier && in_bins == calls && !self_ns);
}

static void check_percentiles_rise(struct workload *work)
{
    const struct report *report = ask(work, any_dimensions(), CALLS);
    LIST_EACH (const struct row, row, &report->table.rows.entries) {
        uint64_t last_ns = row->counts.min_ns;
        for (unsigned permille = 0; permille <= 1000; permille += 50) {
            CHECK(row_percentile(row, permille) >= last_ns);
            last_ns = row_percentile(row, permille);
        }
        CHECK(last_ns <= row->counts.max_ns &&
              last_ns >= row->counts.max_ns - row->counts.max_ns / 100);
    }
}

/* The buckets tile the durations, and each one's middle stands for all that it holds. */
static void check_buckets(void)
{
    for (unsigned bucket = 1; bucket < HISTOGRAM_BUCKETS; bucket++) {
        CHECK(histogram_bucket(histogram_floor(bucket)) == bucket);
        CHECK(histogram_bucket(histogram_floor(bucket) - 1) == bucket - 1);
    }
    CHECK(histogram_bucket(UINT64_MAX) == HISTOGRAM_BUCKETS - 1);
    for (int i = 0; i < 100000; i++) {
        uint64_t ticks = ((uint64_t)random() << 33 ^ (uint64_t)random()) >> below(64);
        uint64_t middle = histogram_middle(histogram_bucket(ticks));
        CHECK((middle > ticks ? middle - ticks : ticks - middle) <= ticks / 32);
    }
}

int main(void)
{
    static struct workload work;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        make_workload(&work, seed);
        for (size_t i = 0; i < FUNCTIONS; i++)
            check_split_adds_up(&work, &work.functions[i], any_dimensions());
        check_recursion_counts_once(&work);
        check_regrouping_equals_asking(&work);
        check_an_interval_holds_the_later_calls(&work, below(CALLS));
        check_an_interval_holds_the_later_calls(&work, 0);
        check_percentiles_rise(&work);
    }
    check_buckets();
    return 0;
}
