/* Properties of the query's sums and of histograms, on seeded random calls. The expected values
 * come from plain loops over the same calls. */
#include "common/format/histogram.h"
#include "common/query/compare/interval.h"
#include "common/query/rows.h"
#include "tests/unit/check.h"

enum { SEEDS = 40, CALLS = 400, FUNCTIONS = 4, THREADS = 5, DEEPEST = 5 };

static _Alignas(8) char memory[16 << 20];
static size_t memory_used;

static void *grow(struct pool *pool, size_t size)
{
    (void)pool;
    CHECK(size <= sizeof memory - memory_used);
    memory_used += size;
    return memset(memory + memory_used - size, 0, size);
}

static uint64_t below(uint64_t limit)
{
    return (uint64_t)random() % limit;
}

/* Single calls, thread by thread, that nest and recurse. */
struct workload {
    struct pool pool;
    struct names names;
    struct function functions[FUNCTIONS];
    struct thread threads[THREADS];
    size_t count;
    struct made {
        struct call call;
        struct counts counts;
        bool recursive;
    } made[CALLS];
};

static enum recursion recursion_of(const struct path *path)
{
    enum recursion found = RECURSION_NONE;
    for (const struct path *outer = path->parent; outer; outer = outer->parent) {
        if (outer->function == path->function && found != RECURSION_EDGE)
            found = path_caller(outer) == path_caller(path) ? RECURSION_EDGE : RECURSION_OP;
    }
    return found;
}

/* Returns the call's duration. */
static uint64_t make_call(struct workload *work, struct thread *thread, const struct path *parent)
{
    static const char *const files[] = {NULL, "/a", "/b", "pipe"};
    struct path key = {parent, &work->functions[below(FUNCTIONS)], parent ? parent->depth + 1 : 0};
    const struct path *path =
        map_get(&work->names.paths, &work->pool, &key, sizeof key, sizeof key);
    struct made *made = &work->made[work->count++];
    made->call = (struct call){.thread = thread,
                               .function = path->function,
                               .path = path,
                               .file = files[below(4)],
                               .recursion = recursion_of(path),
                               .error = below(4) ? 0 : 1 + below(2)};
    made->recursive = made->call.recursion != RECURSION_NONE;
    uint64_t self_ns = 1 + (below(1 << 30) >> below(30)), ns = self_ns;
    while (path->depth < DEEPEST && work->count < CALLS && !below(2))
        ns += make_call(work, thread, path);
    made->counts = (struct counts){.calls = 1,
                                   .bytes = below(5000),
                                   .errors = made->call.error != 0,
                                   .timed = 1,
                                   .total_ns = ns,
                                   .self_ns = self_ns,
                                   .min_ns = ns,
                                   .max_ns = ns};
    return ns;
}

static void make_workload(struct workload *work)
{
    memory_used = 0;
    *work = (struct workload){.pool = {.grow = grow}, .names = {.pool = &work->pool}};
    for (int i = 0; i < FUNCTIONS; i++) {
        const char *name = names_format(&work->names, "f%d", i);
        work->functions[i] = (struct function){name, OP_FUNCTION, name, .selected = true};
    }
    for (int i = 0; i < THREADS; i++)
        work->threads[i] = (struct thread){.name = "worker",
                                           .program = "app",
                                           .pid = 1 + i / 2,
                                           .tid = 1 + i,
                                           .rank = -1,
                                           .count = 1,
                                           .serial = 1UL + i};
    while (work->count < CALLS)
        make_call(work, &work->threads[work->count * THREADS / CALLS], NULL);
}

static struct report *ask(struct workload *work, unsigned by, size_t calls)
{
    struct report *report = pool_take(&work->pool, sizeof *report);
    *report = (struct report){.request = {.want = WANT_ROWS, .by = by},
                              .pool = &work->pool,
                              .names = {.pool = &work->pool},
                              .table = {.by = by}};
    for (const struct made *made = work->made; made != work->made + calls; made++)
        rows_add(report, &made->call, &made->counts, &(struct bin){made->counts.total_ns, 1}, 1);
    table_finish(&report->table, &work->pool, 0);
    return report;
}

static unsigned any_dimensions(void)
{
    return (unsigned)below(1U << DIMENSIONS);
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
    unsigned coarse = any_dimensions();
    struct table regrouped = {.by = coarse};
    table_regroup(&regrouped, &work->pool, &ask(work, coarse | any_dimensions(), CALLS)->table);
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

static void check_an_interval_holds_the_later_calls(struct workload *work)
{
    size_t earlier = below(CALLS);
    unsigned by = any_dimensions();
    struct list pairs =
        interval_between((struct report *[]){ask(work, by, earlier), ask(work, by, CALLS)});
    uint64_t calls = 0, in_bins = 0, self_ns = 0;
    LIST_EACH (const struct pair, pair, &pairs) {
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
        printf("seed %u\n", seed);
        srandom(seed);
        make_workload(&work);
        for (size_t i = 0; i < FUNCTIONS; i++)
            check_split_adds_up(&work, &work.functions[i], any_dimensions());
        check_recursion_counts_once(&work);
        check_regrouping_equals_asking(&work);
        check_an_interval_holds_the_later_calls(&work);
        check_percentiles_rise(&work);
    }
    check_buckets();
    return 0;
}
