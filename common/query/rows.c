#include "common/query/rows.h"

/* Like calls, on their way into several tables. */
struct batch {
    const struct call *call;
    const struct counts *counts;
    const struct bin *bins;
    size_t bin_count;
};

static void add_to_table(struct report *report, struct table *table, const struct batch *batch,
                         bool with_bins)
{
    const struct thread *thread = batch->call->thread;
    struct row_key key;
    /* A row's spread over ranks needs the rank, whatever the rows are split by. */
    dimensions_key_of(&key, table->by | BY_RANK, &report->names, batch->call);
    struct row *row = table_add(table, report->pool, &key, batch->counts, batch->call->recursion);
    if (!row)
        return;
    for (size_t i = 0; with_bins && i < batch->bin_count; i++)
        row_add_bin(row, report->pool, batch->bins[i].ns, batch->bins[i].count);
    if (row->last_thread != thread->serial) {
        row->last_thread = thread->serial;
        row->threads += thread->count;
        row->lifetime_ns += thread->lifetime_ns;
    }
}

void rows_add(struct report *report, const struct call *call, const struct counts *counts,
              const struct bin *bins, size_t bin_count)
{
    struct batch batch = {call, counts, bins, bin_count};
    unsigned want = report->request.want;
    if (want & WANT_ROWS && report->request.kind == ROWS_CALLS && call->function->selected)
        add_to_table(report, &report->table, &batch, true);
    if (want & WANT_OVERVIEW && call->thread->group) {
        add_to_table(report, &report->overview, &batch, true);
        add_to_table(report, &report->evidence, &batch, false);
    }
    if (want & WANT_OVERVIEW)
        add_to_table(report, &report->functions, &batch, call->function->op_class == OP_FRAME);
    report->calls += counts->calls;
    report->estimated |= counts->estimated;
}

void rows_add_sampled(struct report *report, const struct call *call, const struct counts *counts)
{
    if (call->function->selected)
        add_to_table(report, &report->table, &(struct batch){call, .counts = counts}, false);
}
