/* However a store keeps its rows, they come out as those of a plain table, in the order asked for.
 */
#include "common/query/answer/row_store.h"
#include "common/query/where.h"
#include "tests/unit/random_calls.h"

enum { SEEDS = 300 };

/* Each thread's calls come as two lanes. With `interleaves`, the first halves all come first. */
static void add_lanes(struct workload *work, struct report *report, bool interleaves)
{
    struct row_store *store = report->table.store;
    for (int i = 0; store && store->expect_lane && i < 2 * THREADS; i++)
        store->expect_lane(store, work->threads[i / 2].pid, work->threads[i / 2].tid);
    for (int i = 0; i < 2 * THREADS; i++) {
        const struct thread *thread = &work->threads[interleaves ? i % THREADS : i / 2];
        for (size_t at = (size_t)(interleaves ? i / THREADS : i % 2); at < CALLS; at += 2) {
            const struct made *made = &work->made[at];
            if (made->call.thread == thread)
                rows_add(report, &made->call, &made->counts,
                         &(struct bin){made->counts.total_ns, 1}, 1);
        }
        if (store && store->end_lane)
            store->end_lane(store, thread->pid, thread->tid);
    }
    table_finish(&report->table, report->pool, 0);
}

static struct report *start(struct workload *work, const struct report_request *request)
{
    struct report *report = pool_take(&work->pool, sizeof *report);
    report_start(report, &work->pool, request);
    return report;
}

static void check_same_row(const struct row *a, const struct row *b)
{
    CHECK(!memcmp((const char *)&a->key, (const char *)&b->key, sizeof a->key));
    CHECK(!memcmp((const char *)&a->counts, (const char *)&b->counts,
                  offsetof(struct counts, estimated)));
    CHECK(a->threads == b->threads && a->bin_count == b->bin_count);
    CHECK(!memcmp(a->bins, b->bins, a->bin_count * sizeof *a->bins));
}

/* Below 0 if `a` must come first. */
static int compare(struct report *report, enum column_id id, const struct row *a,
                   const struct row *b)
{
    struct cell left = column_cell(report, a, id), right = column_cell(report, b, id);
    if (left.is_null != right.is_null)
        return left.is_null - right.is_null;
    if (left.text && strverscmp(left.text, right.text))
        return strverscmp(left.text, right.text);
    if (left.number != right.number)
        return (left.number < right.number) == ((int)id < KEY_COLUMNS) ? -1 : 1;
    if (a->counts.total_ns != b->counts.total_ns)
        return a->counts.total_ns > b->counts.total_ns ? -1 : 1;
    return (a->counts.calls < b->counts.calls) - (a->counts.calls > b->counts.calls);
}

/* Marks each row of `plain` that it finds in `stored`. */
static void check_answer(struct report *plain, struct report *stored, enum column_id sort)
{
    const struct row *last = NULL;
    TABLE_EACH (row, &stored->table) {
        struct row *same = table_lookup(&plain->table, &row->key);
        CHECK(same && !same->user && where_keeps_row(plain, same));
        check_same_row(row, same);
        CHECK(!last || compare(plain, sort, last, same) <= 0);
        last = same->user = same;
    }
    size_t omitted = 0;
    TABLE_EACH (row, &plain->table) {
        if (row->user || !where_keeps_row(plain, row))
            continue;
        CHECK(last && compare(plain, sort, last, row) <= 0);
        omitted++;
    }
    CHECK(omitted == stored->table.omitted);
}

static void check_any_question(struct workload *work)
{
    static const enum column_id sorts[] = {COLUMN_TOTAL, COLUMN_CALLS, COLUMN_P99,  COLUMN_BYTES,
                                           COLUMN_FILE,  COLUMN_TID,   COLUMN_ERRNO};
    struct report_request request = {WANT_ROWS, any_dimensions(), .rolls_up = !below(4)};
    request.by &=
        (below(2) ? any_dimensions() : ~0U) & (request.rolls_up ? ~(unsigned)BY_PATH : ~0U);
    /* Each report has its own copy of a folder's name. */
    request.by &= ~(unsigned)BY_FOLDER;
    struct where where = {0};
    if (!below(3))
        where_add(&where, (struct condition){COLUMN_BYTES, RELATION_AT_LEAST, .bound = 2500},
                  &request);
    struct row_choice choice = {sorts[below(sizeof sorts / sizeof *sorts)],
                                .first = below(2) ? below(20) : 0};
    struct report *plain = start(work, &request), *stored = start(work, &request);
    row_store_attach(stored, &choice, below(3) ? below(30) : ROW_STORE_WHOLE_ROWS);
    bool interleaves = below(2);
    add_lanes(work, plain, interleaves);
    add_lanes(work, stored, interleaves);
    row_store_choose(stored);
    check_answer(plain, stored, choice.sort);
    CHECK(!stored->table.omitted || stored->table.rows.entries.count == choice.first);
}

/* The workload's threads all have one name. */
static void check_ids_merge_across_runs(struct workload *work)
{
    struct report *plain = start(work, &(struct report_request){WANT_ROWS, .by = BY_FILE});
    struct report *stored =
        start(work, &(struct report_request){WANT_ROWS, .by = BY_FILE | BY_THREAD});
    row_store_attach(stored, &(struct row_choice){COLUMN_TOTAL, .is_across_runs = true}, 4);
    add_lanes(work, plain, false);
    add_lanes(work, stored, false);
    row_store_choose(stored);
    CHECK(stored->table.rows.entries.count == plain->table.rows.entries.count);
    TABLE_EACH (row, &stored->table)
        CHECK(row->counts.calls == table_lookup(&plain->table, &row->key)->counts.calls);
}

int main(void)
{
    static struct workload work;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        make_workload(&work, seed);
        /* A crowd's rows are never finished. */
        work.threads[1].is_crowd = work.threads[3].is_crowd = !below(3);
        check_any_question(&work);
        check_ids_merge_across_runs(&work);
    }
    return 0;
}
