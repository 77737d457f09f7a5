/* Seeded random calls, and reports on them. */
#ifndef CPROF_TESTS_UNIT_RANDOM_CALLS_H
#define CPROF_TESTS_UNIT_RANDOM_CALLS_H

#include "common/query/rows.h"
#include "tests/unit/check.h"

enum { CALLS = 400, FUNCTIONS = 4, THREADS = 5, DEEPEST = 5 };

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
    static const char *const files[] = {NULL, "/a/x", "/b/y", "pipe"};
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

/* Prints the seed, so that a failure can be repeated. */
static void make_workload(struct workload *work, unsigned seed)
{
    printf("seed %u\n", seed);
    srandom(seed);
    memory_used = 0;
    *work = (struct workload){.pool = {.grow = grow}, .names = {.pool = &work->pool}};
    for (int i = 0; i < FUNCTIONS; i++) {
        const char *name = names_format(&work->names, "f%d", i);
        work->functions[i] =
            (struct function){name, OP_FUNCTION, name, .flags = OP_ON_FILE, .selected = true};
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

static inline struct report *ask_for(struct workload *work, struct report_request request,
                                     size_t calls)
{
    request.want = WANT_ROWS;
    struct report *report = pool_take(&work->pool, sizeof *report);
    *report = (struct report){.request = request,
                              .pool = &work->pool,
                              .names = {.pool = &work->pool},
                              .table = {.by = request.by, .rolls_up = request.rolls_up}};
    for (const struct made *made = work->made; made != work->made + calls; made++)
        rows_add(report, &made->call, &made->counts, &(struct bin){made->counts.total_ns, 1}, 1);
    table_finish(&report->table, &work->pool, 0);
    return report;
}

/* Rows by time come from the history, which these calls do not have. */
static unsigned any_dimensions(void)
{
    return (unsigned)below(1U << DIMENSIONS) & ~BY_TIME;
}

#endif
