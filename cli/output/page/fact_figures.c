#include "cli/output/page/fact_figures.h"

#include "cli/output/page/fact_keys.h"
#include "common/query/kinds.h"

/* How the facts of a row make its figure, where that is not their sum. web/figures.js has the
 * arithmetic of each. */
static const struct rule {
    const char *name;
    unsigned permille;
    enum column_id least, most; /* between which a percentile lies */
} rules[COLUMN_IDS] = {
    [COLUMN_TOTAL] = {.name = "total"},
    [COLUMN_BYTES] = {.name = "bytes"},
    [COLUMN_CPU] = {.name = "threads"},
    [COLUMN_MEAN] = {.name = "mean"},
    [COLUMN_MIN] = {.name = "least"},
    [COLUMN_MAX] = {.name = "most"},
    [COLUMN_ESTIMATED] = {.name = "most"},
    [COLUMN_LEAST_SIZE] = {.name = "least"},
    [COLUMN_MOST_SIZE] = {.name = "most"},
    [COLUMN_P50] = {"percentile", 500, COLUMN_MIN, COLUMN_MAX},
    [COLUMN_P90] = {"percentile", 900, COLUMN_MIN, COLUMN_MAX},
    [COLUMN_P99] = {"percentile", 990, COLUMN_MIN, COLUMN_MAX},
    [COLUMN_USUAL_SIZE] = {"percentile", 500, COLUMN_LEAST_SIZE, COLUMN_MOST_SIZE},
};

#define PUT_FACTS(key, value)                                                                      \
    PUT_LIST(document, object, key, const struct fact, fact, &facts->all.entries, value)

/* Which scope, from 1 outwards, reports a fact's nested bytes too. 0 where they are those of a
 * buffer, and so are always left to the system call. */
static uint64_t relay_of(const struct fact *fact)
{
    const struct row *row = &fact->row;
    uint64_t level = 1;
    if (!row->counts.nested_bytes || row->key.file)
        return 0;
    for (const struct scope *scope = fact->scope; scope; scope = scope->outer, level++) {
        if (scope->key.function->kind == row->key.function->kind)
            return level;
    }
    return 0;
}

/* The dimensions under which rows stand for whole threads. */
static unsigned thread_dimensions(enum row_kind kind)
{
    unsigned by = 0;
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        struct report_request request = {.by = 1U << i, .rolls_up = true, .kind = kind};
        by |= columns_have_cpu(&request) ? request.by : 0;
    }
    return by;
}

static void put_amounts(struct document *document, struct json_object *object, struct facts *facts,
                        enum column_id id)
{
    if (id == COLUMN_CPU) {
        put_number(object, "onlyBy", thread_dimensions(facts->report->request.kind));
        PUT_FACTS("facts", fact->thread->cpu_ns);
    } else if (rules[id].permille) {
        put_text(object, "least", columns[rules[id].least].name);
        put_text(object, "most", columns[rules[id].most].name);
    } else if (id == COLUMN_MEAN) {
        PUT_FACTS("facts", fact->row.counts.total_ns + fact->row.counts.nested_ns);
    } else {
        PUT_FACTS("facts", column_figure(&fact->row, id));
    }
    if (id == COLUMN_TOTAL) {
        PUT_FACTS("byFunction", counts_total_by(&fact->row.counts, 0, fact->recursion));
        PUT_FACTS("byParent", counts_total_by(&fact->row.counts, BY_PARENT, fact->recursion));
    } else if (id == COLUMN_BYTES) {
        PUT_FACTS("nested", fact->row.counts.nested_bytes);
        PUT_FACTS("relay", relay_of(fact));
    }
}

static bool has_figure(const struct facts *facts, enum column_id id)
{
    const struct column *column = &columns[id];
    const struct report_request *request = &facts->report->request;
    bool has_cpu =
        facts->report->has_totals && facts->by & BY_THREAD && !request_uses_history(request);
    if ((id == COLUMN_CPU && !has_cpu) || column_is_beyond_history(request, id))
        return false;
    return column_is_of(id, request->kind) && !unit_is_text(column->unit) &&
           !(column->traits & OVER_RANKS) && (!column->by || column->by & facts->by);
}

struct duration {
    uint64_t ns, number;
};

static bool is_shorter(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct duration *)a)->ns < ((const struct duration *)b)->ns;
}

/* The durations that occur, and for each fact some pairs of an index into those and a count. */
static void put_bins(struct document *document, struct json_object *object, struct facts *facts)
{
    struct map durations = {0};
    size_t bins = 0, number = 0;
    LIST_EACH (const struct fact, fact, &facts->all.entries) {
        for (size_t i = 0; i < fact->row.bin_count; i++, bins++)
            map_get(&durations, facts->pool, &fact->row.bins[i].ns, sizeof(uint64_t),
                    sizeof(struct duration));
    }
    list_sort(&durations.entries, facts->pool, is_shorter, NULL);
    LIST_EACH (struct duration, duration, &durations.entries)
        duration->number = number++;
    PUT_LIST(document, object, "durations", const struct duration, duration, &durations.entries,
             duration->ns);
    PUT_FACTS("lengths", fact->row.bin_count);
    put(object, "pairs", document_list(document, 2 * bins));
    LIST_EACH (const struct fact, fact, &facts->all.entries) {
        uint64_t last = 0;
        for (size_t i = 0; i < fact->row.bin_count; i++) {
            const struct bin *bin = &fact->row.bins[i];
            const struct duration *duration = map_find(&durations, &bin->ns, sizeof bin->ns);
            /* Steps compress better than the indexes themselves. */
            document_add_number(document, duration->number - last);
            document_add_number(document, bin->count);
            last = duration->number;
        }
    }
}

void fact_figures_put(struct document *document, struct json_object *object, struct facts *facts)
{
    struct json_object *figures = put_array(object, "figures");
    for (enum column_id id = (enum column_id)KEY_COLUMNS; id < COLUMN_IDS; id++) {
        if (!has_figure(facts, id))
            continue;
        struct json_object *figure = push_object(figures);
        put_text(figure, "name", columns[id].name);
        put_text(figure, "title", columns[id].title);
        put_text(figure, "unit", fact_unit_name(columns[id].unit));
        put_number(figure, "by", columns[id].by);
        put_text(figure, "rule", rules[id].name ?: "sum");
        put_number(figure, "permille", rules[id].permille);
        put_amounts(document, figure, facts, id);
    }
    const struct report *report = facts->report;
    put_text(object, "sort",
             columns[kind_has_times(report) ? kind_of(report)->sort : COLUMN_CALLS].name);
    put_bins(document, put_object(object, "bins"), facts);
}
