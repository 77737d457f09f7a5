#include "cli/output/page/fact_frames.h"

#include "cli/output/page/fact_keys.h"
#include "common/query/kinds.h"

const struct flame_width flame_widths[] = {
    {ROWS_CPU, COLUMN_SELF, "cpu", "CPU time"},
    {ROWS_CALLS, COLUMN_SELF, "time", "Time in calls"},
    {ROWS_CALLS, COLUMN_CALLS, "calls", "Calls"},
    {ROWS_CALLS, COLUMN_BYTES, "bytes", "Bytes"},
    {ROWS_HEAP, COLUMN_PEAK, "peak", "Heap at its peak"},
    {ROWS_HEAP, COLUMN_LIVE, "live", "Heap still live"},
    {ROWS_HEAP, COLUMN_BYTES, "allocated", "Heap allocated"},
    {ROWS_HEAP, COLUMN_TEMPORARY, "temporary", "Temporary blocks"},
    {0},
};

struct numbered {
    const void *thing;
    uint64_t number; /* from 1 */
};

static uint64_t number_of(struct map *numbers, struct pool *pool, const void *thing)
{
    struct numbered *entry = map_get(numbers, pool, &thing, sizeof thing, sizeof *entry);
    return entry->number = entry->number ?: numbers->entries.count;
}

struct json_object *flame_width_push(struct json_object *measures, const struct flame_width *width)
{
    struct json_object *measure = push_object(measures);
    put_text(measure, "name", width->name);
    put_text(measure, "title", width->title);
    put_text(measure, "unit", fact_unit_name(columns[width->column].unit));
    return measure;
}

static uint64_t amount_of(const struct fact *fact, enum column_id id)
{
    return id == COLUMN_BYTES ? export_amount(&fact->row.counts, MEASURE_BYTES)
                              : column_figure(&fact->row, id);
}

static void put_measures(struct document *document, struct json_object *object, struct facts *facts)
{
    struct json_object *measures = put_array(object, "measures");
    const struct list *all = &facts->all.entries;
    uint64_t any = 0;
    LIST_EACH (const struct fact, fact, all)
        any |= fact->wall_ns;
    if (any) {
        static const struct flame_width wall = {.column = COLUMN_SELF, "wall", "Wall time"};
        struct json_object *measure = flame_width_push(measures, &wall);
        PUT_LIST(document, measure, "facts", const struct fact, fact, all, fact->wall_ns);
    }
    for (const struct flame_width *at = flame_widths; at->name; at++) {
        any = 0;
        LIST_EACH (const struct fact, fact, all)
            any |= at->kind == facts->report->request.kind ? amount_of(fact, at->column) : 0;
        if (!any)
            continue;
        struct json_object *measure = flame_width_push(measures, at);
        PUT_LIST(document, measure, "facts", const struct fact, fact, all,
                 amount_of(fact, at->column));
    }
}

void frames_put(struct document *document, struct json_object *object, struct branches *branches,
                const struct list *leaves)
{
    struct pool *pool = branches->report->pool;
    struct json_object *frames = put_object(object, "frames");
    struct list ordered = branches_in_order(branches);
    struct map places = {0}, names = {0};
    /* A sampled function has a kind too: its module. */
    bool has_calls = branches->report->request.kind != ROWS_CPU;
    LIST_EACH (const struct branch, branch, &ordered)
        number_of(&places, pool, branch);
    PUT_LIST(document, frames, "parent", const struct branch, branch, &ordered,
             branch->depth > 1 ? number_of(&places, pool, branch->parent) : 0);
    PUT_LIST(document, frames, "name", const struct branch, branch, &ordered,
             number_of(&names, pool, branch->name) - 1);
    PUT_LIST(document, frames, "isCall", const struct branch, branch, &ordered,
             has_calls && branch->kind);
    PUT_LIST(document, frames, "leaves", const struct branch, leaf, leaves,
             number_of(&places, pool, leaf));
    struct json_object *texts = put_array(frames, "names");
    LIST_EACH (const struct numbered, name, &names.entries)
        push_text(texts, name->thing);
}

void fact_frames_put(struct document *document, struct json_object *object, struct facts *facts)
{
    /* Branches are made from the report's rows, which the facts were taken from. */
    struct list *rows = &facts->report->table.rows.entries, leaves = {0};
    rows->count = 0;
    LIST_EACH (struct fact, fact, &facts->all.entries)
        list_add(rows, facts->pool, &fact->row);
    struct branches branches;
    branches_start(&branches, facts->report);
    LIST_EACH (const struct row, row, rows)
        list_add(&leaves, facts->pool, branches_call(&branches, &branches.root, row));
    frames_put(document, object, &branches, &leaves);
    put_measures(document, object, facts);
}
