#include "common/query/rows.h"

#include "common/query/overview/beneath.h"

/* Like calls, on their way into several tables. */
struct batch {
    const struct call *call;
    const struct counts *counts;
    const struct bin *bins;
    size_t bin_count;
    struct row_key key; /* as fine as the tables that it next goes to */
};

static const char all_name[] = "(all)";
const struct function rows_all_functions = {all_name, OP_FUNCTION, all_name, .selected = true};

struct call rows_enclosing_call(const struct call *inner, const struct path *path)
{
    struct call outer = *inner;
    outer.path = path;
    outer.function = path->function;
    outer.library = path->function->library;
    outer.file = path->function->flags & OP_ON_FILE ? inner->file : NULL;
    outer.lock = path->function->flags & OP_ON_LOCK ? inner->lock : NULL;
    return outer;
}

/* A row's spread over ranks needs the rank, whatever the rows are split by. */
static void find_key(struct row_key *key, struct report *report, unsigned by,
                     const struct call *call)
{
    dimensions_key_of(key, by | BY_RANK, &report->names, call);
}

static bool is_inside_own_row(struct report *report, const struct table *table,
                              const struct call *call, const struct row_key *key)
{
    for (const struct path *path = call->path->parent; path; path = path->parent) {
        struct call outer = rows_enclosing_call(call, path);
        struct row_key outer_key;
        if (!rows_keep(report, &outer))
            continue;
        find_key(&outer_key, report, table->by, &outer);
        outer_key.function = &rows_all_functions;
        if (!memcmp((const char *)key, (const char *)&outer_key, sizeof *key))
            return true;
    }
    return false;
}

static struct row *add_counts(struct report *report, struct table *table, const struct batch *batch)
{
    if (!table->rolls_up)
        return table_add(table, report->pool, &batch->key, batch->counts, batch->call->recursion);
    struct row_key key;
    memcpy(&key, &batch->key, sizeof key);
    key.function = &rows_all_functions;
    /* A sample's module is its function's, and would split a line by the libraries that it ran. */
    if (report->request.kind == ROWS_CPU && !(table->by & BY_MODULE))
        key.module = NULL;
    struct counts counts = *batch->counts;
    counts.bytes -= counts.nested_bytes;
    counts.nested_bytes = 0;
    /* The other kinds say by counts.sample_serial what belongs together. */
    bool is_nested =
        report->request.kind == ROWS_CALLS && is_inside_own_row(report, table, batch->call, &key);
    return table_add(table, report->pool, &key, &counts,
                     is_nested ? RECURSION_EDGE : RECURSION_NONE);
}

static void add_to_table(struct report *report, struct table *table, const struct batch *batch,
                         bool with_bins)
{
    const struct thread *thread = batch->call->thread;
    struct row *row = add_counts(report, table, batch);
    if (!row)
        return;
    struct pool *pool = table->store ? table->store->pool : report->pool;
    for (size_t i = 0; with_bins && i < batch->bin_count; i++)
        row_add_bin(row, pool, batch->bins[i].ns, batch->bins[i].count);
    if (row->last_thread != thread->serial) {
        row->last_thread = thread->serial;
        row->threads += thread->count;
        row->lifetime_ns += thread->lifetime_ns;
        row->cpu_ns += thread->cpu_ns;
    }
}

/* A call that has lost its file may belong in any file's row, whatever the conditions on that. */
static void weigh_file(struct report *report, const struct call *call, const struct counts *counts)
{
    const struct call_filter *filter = report->request.filter;
    struct file_use *use = call->file[0] == '/'                ? &report->on_paths
                           : !strcmp(call->file, FOLDED_FILES) ? &report->on_folded_files
                                                               : NULL;
    if (!use || !call->function->selected ||
        (filter && !filter->keeps(report, call, BY_FILE_NAMES)))
        return;
    use->calls += counts->calls;
    use->self_ns += counts->self_ns;
    use->bytes += counts->bytes - counts->nested_bytes;
}

/* Whether the call's row may lack others, although its own function is still counted. */
static bool may_be_cut_short(const struct report *report, const struct call *call)
{
    const struct left_out *left_out = &report->left_out;
    bool is_by_file = call->file && request_goes_by_files(&report->request);
    if (left_out->has_names && is_by_file && strcmp(call->file, FOLDED_FILES) != 0)
        return true;
    uint32_t needed =
        (is_by_file ? OP_ON_FILE : 0) | (call->lock && report->table.by & BY_LOCK ? OP_ON_LOCK : 0);
    return left_out->has_functions && report->table.rolls_up &&
           (left_out->op_flags & needed) == needed;
}

static void add_as_partial(struct report *report, struct batch batch)
{
    struct counts counts = *batch.counts;
    counts.is_partial = counts.estimated = report->left_out.is_shown = true;
    batch.counts = &counts;
    add_to_table(report, &report->table, &batch, true);
}

static void add_to_rows(struct report *report, struct batch *batch)
{
    if (batch->call->file && report->request.kind == ROWS_CALLS &&
        request_goes_by_files(&report->request))
        weigh_file(report, batch->call, batch->counts);
    if (!rows_keep(report, batch->call))
        return;
    struct row_taker *taker = report->request.taker;
    if (taker) {
        taker->take(taker, report, batch->call, batch->counts, batch->bins, batch->bin_count);
        return;
    }
    find_key(&batch->key, report, report->table.by, batch->call);
    if (report->budget && report->request.kind == ROWS_CALLS &&
        may_be_cut_short(report, batch->call))
        add_as_partial(report, *batch);
    else
        add_to_table(report, &report->table, batch, true);
}

static void add_to_site(struct report *report, const struct batch *batch)
{
    struct site_calls key = {batch->call->function, batch->call->site, 0};
    struct site_calls *sum = map_get(&report->site_calls, report->pool, &key,
                                     offsetof(struct site_calls, calls), sizeof key);
    if (sum)
        sum->calls += batch->counts->calls;
}

/* A walk through a tree would spend longer on rows for its files than on the files, and no label or
 * finding could name one that took so little. */
bool rows_are_too_light_to_name(const struct report *report, uint64_t calls, uint64_t total_ns)
{
    enum { MANY_ROWS = 1024, LIGHT_CALLS = 32, LIGHT_NS = 50000 };
    return report->evidence.rows.entries.count >= MANY_ROWS && calls < LIGHT_CALLS &&
           total_ns < LIGHT_NS;
}

static void add_to_overview(struct report *report, struct batch *batch)
{
    const struct call *call = batch->call;
    find_key(&batch->key, report, report->overview.by | report->evidence.by | report->functions.by,
             call);
    if (call->thread->group) {
        add_to_table(report, &report->overview, batch, true);
        if (batch->key.file && !batch->counts->errors &&
            rows_are_too_light_to_name(report, batch->counts->calls, batch->counts->total_ns) &&
            !table_lookup(&report->evidence, &batch->key))
            batch->key.file = NULL;
        add_to_table(report, &report->evidence, batch, false);
    }
    add_to_table(report, &report->functions, batch, call->function->op_class == OP_FRAME);
    if (report->request.want & WANT_SITES && call->site && !function_is_annotation(call->function))
        add_to_site(report, batch);
}

void rows_add(struct report *report, const struct call *call, const struct counts *counts,
              const struct bin *bins, size_t bin_count)
{
    struct batch batch = {call, counts, bins, .bin_count = bin_count};
    unsigned want = report->request.want;
    if (want & WANT_ROWS && report->request.kind == ROWS_CALLS &&
        !request_uses_history(&report->request))
        add_to_rows(report, &batch);
    if (want & WANT_OVERVIEW) {
        add_to_overview(report, &batch);
        beneath_add(report, call, counts);
    }
    report->calls += counts->calls;
    report->estimated |= counts->estimated;
}

void rows_add_blocks(struct report *report, const struct call *call, const struct counts *counts,
                     const struct bin *bins, size_t bin_count)
{
    add_to_rows(report, &(struct batch){call, counts, bins, .bin_count = bin_count});
}

void rows_add_sampled(struct report *report, const struct call *call, const struct counts *counts)
{
    add_to_rows(report, &(struct batch){call, .counts = counts});
}

void rows_add_dated(struct report *report, const struct call *call, const struct counts *counts,
                    const struct bin *bins, size_t bin_count)
{
    report->span_calls += counts->calls;
    if (report->request.want & WANT_ROWS && report->request.kind == ROWS_CALLS)
        add_to_rows(report, &(struct batch){call, counts, bins, .bin_count = bin_count});
}
