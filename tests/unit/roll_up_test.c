/* On seeded random calls: by any dimensions, roll-ups and filters add up to the split rows. */
#include "common/query/where.h"
#include "tests/unit/random_calls.h"

enum { SEEDS = 200 };

static const struct condition conditions[] = {
    {COLUMN_FILE, RELATION_MATCHES, "/a/*", 0},   {COLUMN_FILE, RELATION_MATCHES, "null", 0},
    {COLUMN_FOLDER, RELATION_MATCHES, "/b", 0},   {COLUMN_NAME, RELATION_MATCHES, "f[01]", 0},
    {COLUMN_ERRNO, RELATION_MATCHES, "EPERM", 0}, {COLUMN_PID, RELATION_MATCHES, "2", 0},
    {COLUMN_PARENT, RELATION_MATCHES, "f2", 0},
};

/* The same, in plain code. */
static bool meets(const struct call *call, size_t condition)
{
    const bool verdicts[] = {
        call->file && call->file[1] == 'a',
        !call->file,
        call->file && call->file[1] == 'b',
        call->function->name[1] < '2',
        call->error == 1,
        call->thread->pid == 2,
        call->path->parent && call->path->parent->function->name[1] == '2',
    };
    return verdicts[condition];
}

static struct counts sum_of(const struct report *report)
{
    struct counts sum = {0};
    LIST_EACH (const struct row, row, &report->table.rows.entries)
        counts_add(&sum, &row->counts);
    return sum;
}

static bool add_up(const struct counts *a, const struct counts *b)
{
    return a->calls == b->calls && a->bytes == b->bytes && a->errors == b->errors &&
           a->self_ns == b->self_ns && a->max_ns == b->max_ns;
}

/* The time in which some call of the row was open: no moment may count twice. */
static uint64_t covered_ns(struct workload *work, struct report *report, const struct row *row)
{
    uint64_t ns = 0, inside = UINT64_MAX;
    for (const struct made *made = work->made; made != work->made + CALLS; made++) {
        if (made->call.path->depth > inside)
            continue;
        struct row_key key;
        dimensions_key_of(&key, report->request.by, &report->names, &made->call);
        key.function = &rows_all_functions;
        bool belongs = rows_keep(report, &made->call) && table_lookup(&report->table, &key) == row;
        inside = belongs ? made->call.path->depth : UINT64_MAX;
        ns += belongs ? made->counts.total_ns : 0;
    }
    return ns;
}

/* Of an enclosing call the profile knows the function and the thread, but not these. */
static bool is_exact(const struct report_request *request)
{
    const unsigned unknown = BY_FILE | BY_FOLDER | BY_ERROR;
    return !(request->by & unknown) && !where_asks_for(request, unknown);
}

static void check_roll_up(struct workload *work, struct report_request request)
{
    const struct report *split = ask_for(work, request, CALLS);
    request.rolls_up = true;
    struct report *rolled = ask_for(work, request, CALLS);
    struct table summed = {.by = request.by};
    LIST_EACH (const struct row, row, &split->table.rows.entries) {
        struct row_key key = row->key;
        key.function = &rows_all_functions;
        /* Each report has its own copy of a folder's name. */
        key.folder = names_string(&rolled->names, key.folder);
        table_add(&summed, &work->pool, &key, &row->counts, RECURSION_NONE);
    }
    CHECK(summed.rows.entries.count == rolled->table.rows.entries.count);
    LIST_EACH (const struct row, row, &rolled->table.rows.entries) {
        const struct row *sum = table_lookup(&summed, &row->key);
        CHECK(sum && add_up(&sum->counts, &row->counts));
        uint64_t ns = covered_ns(work, rolled, row);
        CHECK(row->counts.self_ns <= row->counts.total_ns && row->counts.total_ns <= ns);
        CHECK(row->counts.total_ns == ns || !is_exact(&request));
    }
}

static void check_filters(struct workload *work, unsigned by)
{
    struct where where = {0};
    struct report_request request = {.by = by};
    size_t chosen[] = {below(sizeof conditions / sizeof *conditions),
                       below(sizeof conditions / sizeof *conditions)};
    struct condition second = conditions[chosen[1]];
    second.relation = below(2) ? RELATION_MATCHES : RELATION_DIFFERS;
    CHECK(where_add(&where, conditions[chosen[0]], &request));
    check_roll_up(work, request);
    CHECK(where_add(&where, second, &request));
    check_roll_up(work, request);
    struct counts truth = {0}, found = sum_of(ask_for(work, request, CALLS));
    for (const struct made *made = work->made; made != work->made + CALLS; made++) {
        if (meets(&made->call, chosen[0]) &&
            meets(&made->call, chosen[1]) == (second.relation == RELATION_MATCHES))
            counts_add(&truth, &made->counts);
    }
    CHECK(add_up(&truth, &found));
}

int main(void)
{
    static struct workload work;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        make_workload(&work, seed);
        work.functions[0].selected = below(2);
        unsigned by = any_dimensions() & ~BY_PATH;
        by &= seed % 2 ? any_dimensions() : ~0U;
        check_roll_up(&work, (struct report_request){.by = by});
        work.functions[0].selected = true;
        check_filters(&work, by);
    }
    return 0;
}
