#include "cli/output/columns.h"

#include <string.h>

#include "cli/term/message.h"
#include "common/pattern.h"
#include "common/quantity.h"
#include "common/query/figures.h"

const struct column columns[COLUMN_IDS] = {
#define COLUMN(id, ...) {__VA_ARGS__},
#include "cli/output/columns.def"
};

/* Each is also known by the name of the column that it adds. */
static const struct {
    const char *name, *alias;
    enum dimension dimension;
} dimensions[] = {
    {"process", "pid", BY_PROCESS}, {"thread", "tid", BY_THREAD}, {"rank", "host", BY_RANK},
    {"library", "lib", BY_LIBRARY}, {"site", "source", BY_SITE},  {"parent", NULL, BY_PARENT},
    {"file", NULL, BY_FILE},        {"error", "errno", BY_ERROR}, {"lock", NULL, BY_LOCK},
    {"stack", NULL, BY_STACK},      {"function", "name", 0},
};
enum { DIMENSIONS = sizeof dimensions / sizeof *dimensions };

bool column_is_present(const struct report *report, enum column_id id)
{
    if (id >= COLUMN_RANK_MIN && id <= COLUMN_MAX_RANK)
        return report->straggler && !(report->request.by & (BY_RANK | BY_PROCESS | BY_THREAD));
    return !columns[id].by || columns[id].by & report->request.by;
}

static const char *stack_text(struct names *names, const struct stack *stack)
{
    TEXT_LOCAL(text, 1 << 16);
    for (size_t i = 0; i < stack->depth; i++)
        text_format(&text, "%s%s", i ? " < " : "", names_resolve(names, stack->places[i])->name);
    return names_text(names, text.bytes, text.size);
}

static const char *path_text(struct names *names, const struct path *path)
{
    TEXT_LOCAL(text, 1 << 16);
    for (; path && !text.cut; path = path->parent)
        text_format(&text, "%s%s", path->function->name, path->parent ? " < " : "");
    return names_text(names, text.bytes, text.size);
}

static const char *text_of(struct names *names, const struct row_key *key, enum column_id id)
{
    switch (id) {
    case COLUMN_ERRNO:
        return key->error ? names_string(names, ERROR_NAME(key->error)) : NULL;
    case COLUMN_LOCK:
        return key->lock ? names_lock(names, key->lock) : NULL;
    case COLUMN_STACK:
        return key->stack ? stack_text(names, key->stack) : NULL;
    case COLUMN_PATH:
        return key->path ? path_text(names, key->path) : NULL;
    default:
        return (const char *[COLUMN_IDS]){
            [COLUMN_NAME] = key->function->name,
            [COLUMN_HOST] = key->host,
            [COLUMN_PROGRAM] = key->program,
            [COLUMN_THREAD] = key->thread,
            [COLUMN_LIBRARY] = key->library,
            [COLUMN_PARENT] = key->parent ? key->parent->name : NULL,
            [COLUMN_SITE] = key->site,
            [COLUMN_MODULE] = key->module,
            [COLUMN_SOURCE] = key->source,
            [COLUMN_FILE] = key->file,
            [COLUMN_CLASS] = function_class_name(key->function),
            [COLUMN_KIND] = key->function->kind,
        }[id];
    }
}

static struct cell id_cell(const struct row *row, enum column_id id)
{
    int32_t value = id == COLUMN_PID    ? row->key.pid ?: -1
                    : id == COLUMN_TID  ? row->key.tid ?: -1
                    : id == COLUMN_RANK ? row->key.rank
                    : row->ranks        ? row->ranks->total_ns.max_rank
                                        : -1;
    return (struct cell){.is_null = value < 0, .number = value < 0 ? 0 : (uint64_t)value};
}

static uint64_t figure_of(const struct row *row, enum column_id id)
{
    if (id == COLUMN_P50 || id == COLUMN_P90 || id == COLUMN_P99)
        return row_percentile(row, id == COLUMN_P50 ? 500 : id == COLUMN_P90 ? 900 : 990);
    const struct counts *counts = &row->counts;
    struct rank_spread spread = row->ranks ? row->ranks->total_ns : (struct rank_spread){0};
    return (uint64_t[COLUMN_IDS]){
        [COLUMN_CALLS] = counts->calls,         [COLUMN_ERRORS] = counts->errors,
        [COLUMN_RETRIES] = counts->retries,     [COLUMN_BYTES] = counts->bytes,
        [COLUMN_TOTAL] = counts->total_ns,      [COLUMN_SELF] = counts->self_ns,
        [COLUMN_MEAN] = counts_mean_ns(counts), [COLUMN_MIN] = counts->min_ns,
        [COLUMN_MAX] = counts->max_ns,          [COLUMN_CONTENDED] = counts->contended,
        [COLUMN_WAIT] = counts->wait_ns,        [COLUMN_HOLD] = counts->hold_ns,
        [COLUMN_RANK_MIN] = spread.min,         [COLUMN_RANK_MEAN] = spread.mean,
        [COLUMN_RANK_MAX] = spread.max,         [COLUMN_TIMED] = counts->timed,
        [COLUMN_ESTIMATED] = counts->estimated,
    }[id];
}

struct cell column_cell(struct report *report, const struct row *row, enum column_id id)
{
    if (columns[id].unit == UNIT_ID)
        return id_cell(row, id);
    if (columns[id].unit > UNIT_ID)
        return (struct cell){.number = figure_of(row, id)};
    const char *text = text_of(&report->names, &row->key, id);
    return (struct cell){.is_null = !text, .text = text};
}

const char *column_text(struct report *report, const struct row *row, enum column_id id)
{
    struct cell cell = column_cell(report, row, id);
    return cell.is_null ? NULL : cell.text ?: names_format(&report->names, "%lu", cell.number);
}

static bool spells(struct pattern word, const char *name)
{
    if (!name)
        return false;
    bool plural = word.size > 1 && (word.text[word.size - 1] | ' ') == 's';
    return quantity_spells(word.text, word.size, name) ||
           (plural && quantity_spells(word.text, word.size - 1, name));
}

bool columns_parse_dimensions(const char *list, unsigned *by)
{
    for (struct pattern word; pattern_next(&list, &word);) {
        size_t i = 0;
        while (i < DIMENSIONS && !spells(word, dimensions[i].name) &&
               !spells(word, dimensions[i].alias))
            i++;
        if (i == DIMENSIONS) {
            message("unknown dimension '%.*s'; --by takes process, thread, rank, library, site, "
                    "parent, file, error, lock and stack",
                    (int)word.size, word.text);
            return false;
        }
        *by |= dimensions[i].dimension;
    }
    return true;
}

/* "total_ns" is also "total". */
static bool is_named(const struct column *column, const char *name)
{
    TEXT_LOCAL(stem, 32);
    text_append(&stem, column->name,
                strlen(column->name) - (column->unit == UNIT_NS ? strlen("_ns") : 0));
    return quantity_is_word(name, column->name) || quantity_is_word(name, stem.bytes) ||
           (column->title && quantity_is_word(name, column->title));
}

bool columns_parse_name(const char *name, enum column_id *id)
{
    for (*id = 0; *id < COLUMN_IDS; ++*id) {
        if (is_named(&columns[*id], name))
            return true;
    }
    message("unknown column '%s'; --sort takes total, self, calls, errors, bytes, mean, min, p50, "
            "p90, p99, max, name, or a column that --by adds",
            name);
    return false;
}

struct keyed_row {
    struct row *row;
    struct cell cell;
};

static bool precedes(const void *a, const void *b, const void *context)
{
    const struct column *column = context;
    const struct cell *left = &((const struct keyed_row *)a)->cell;
    const struct cell *right = &((const struct keyed_row *)b)->cell;
    if (left->is_null || right->is_null)
        return !left->is_null;
    if (left->text)
        return strverscmp(left->text, right->text) < 0;
    return column->is_key ? left->number < right->number : left->number > right->number;
}

void columns_sort(struct report *report, enum column_id id)
{
    struct list *rows = &report->table.rows.entries, keyed = {0};
    LIST_EACH (struct row, row, rows) {
        struct keyed_row *item = list_add_new(&keyed, report->pool, sizeof *item);
        *item = (struct keyed_row){row, column_cell(report, row, id)};
    }
    list_sort(&keyed, report->pool, precedes, &columns[id]);
    for (size_t i = 0; i < keyed.count; i++)
        rows->items[i] = ((struct keyed_row *)keyed.items[i])->row;
}
