#include "common/query/columns.h"

#include <string.h>

#include "common/query/figures.h"

#define UNIT_OF_TEXT UNIT_TEXT
#define UNIT_OF_ID UNIT_ID
#define UNIT_OF_NS UNIT_NS
#define UNIT_OF_RANK UNIT_ID
#define UNIT_OF_ERROR UNIT_TEXT
#define UNIT_OF_FUNCTION UNIT_TEXT
#define UNIT_OF_LOCK UNIT_TEXT
#define UNIT_OF_STACK UNIT_STACK
#define UNIT_OF_PATH UNIT_STACK

/* Most keys have their name as their title. */
#define KEY_TITLE(id, name, slot)                                                                  \
    ((slot) == SLOT_NONE   ? NULL                                                                  \
     : (id) == COLUMN_NAME ? "function"                                                            \
     : (id) == COLUMN_TIME ? "time"                                                                \
     : (id) == COLUMN_SPAN ? "span"                                                                \
                           : (name))

const struct column columns[COLUMN_IDS] = {
#define KEY(id, field, type, name, by, slot, frame, traits, value)                                 \
    {                                                                                              \
        name,                                                                                      \
        KEY_TITLE(COLUMN_##id, name, slot),                                                        \
        UNIT_OF_##type,                                                                            \
        by,                                                                                        \
        slot,                                                                                      \
        frame,                                                                                     \
        (traits) | IS_KEY,                                                                         \
        OF_ALL},
#include "common/query/dimensions.def"
#define FIGURE(id, kinds, name, title, unit, by, slot, traits, value)                              \
    {name, title, unit, by, slot, 0, traits, kinds},
#define FACT(id, kinds, name, value) {name, NULL, UNIT_TEXT, .slot = SLOT_NONE, .of = (kinds)},
#include "common/query/columns.def"
};

bool column_is_present(const struct report *report, enum column_id id)
{
    if (!column_is_of(id, report->request.kind) || column_is_beyond_history(&report->request, id))
        return false;
    bool is_of_function = id == COLUMN_NAME || id == COLUMN_CLASS || id == COLUMN_KIND;
    if (is_of_function && report->request.rolls_up)
        return false;
    if (id == COLUMN_CPU)
        return report->has_totals && columns_have_cpu(&report->request);
    if (columns[id].traits & OVER_RANKS)
        return report->straggler && !(report->request.by & (BY_RANK | BY_PROCESS | BY_THREAD));
    return !columns[id].by || columns[id].by & report->request.by;
}

const char *column_stack_text(struct names *names, const struct stack *stack, bool with_lines)
{
    TEXT_LOCAL(text, 1 << 16);
    STACK_EACH_FRAME (frame, names, stack) {
        text_format(&text, "%s%s", text.size ? " < " : "", frame->name);
        if (with_lines && frame->file)
            text_format(&text, " (%s:%lu)", text_basename(frame->file), frame->line);
    }
    return names_text(names, text.bytes, text.size);
}

static const char *path_text(struct names *names, const struct path *path)
{
    TEXT_LOCAL(text, 1 << 16);
    for (; path && !text.cut; path = path->parent)
        text_format(&text, "%s%s", path->function->name, path->parent ? " < " : "");
    return names_text(names, text.bytes, text.size);
}

static struct cell text_cell(const char *text)
{
    return (struct cell){.is_null = !text, .text = text};
}

static struct cell id_cell(int64_t id)
{
    return (struct cell){.is_null = id < 0, .number = id < 0 ? 0 : (uint64_t)id};
}

#define CELL_OF_TEXT(text) text_cell(text)
#define CELL_OF_ID(id) id_cell((id) ?: -1)
#define CELL_OF_NS(ns) ((struct cell){.is_null = !row->key.span_ns, .number = (ns)})
#define CELL_OF_RANK(rank) id_cell(rank)
#define CELL_OF_ERROR(error) text_cell((error) ? names_string(names, ERROR_NAME(error)) : NULL)
#define CELL_OF_FUNCTION(function) text_cell((function) ? (function)->name : NULL)
#define CELL_OF_LOCK(lock) text_cell((lock) ? names_lock(names, lock) : NULL)
#define CELL_OF_STACK(stack) text_cell((stack) ? column_stack_text(names, stack, true) : NULL)
#define CELL_OF_PATH(path) text_cell((path) ? path_text(names, path) : NULL)

uint64_t column_figure(const struct row *row, enum column_id id)
{
    switch (id) {
#define FIGURE(id, kinds, name, title, unit, by, slot, traits, value)                              \
    case COLUMN_##id:                                                                              \
        return (uint64_t)(value);
#define FACT(...)
#include "common/query/columns.def"
    default:
        return 0;
    }
}

struct cell column_cell(struct report *report, const struct row *row, enum column_id id)
{
    struct names *names = &report->names;
    switch (id) {
#define KEY(id, field, type, ...)                                                                  \
    case COLUMN_##id:                                                                              \
        return CELL_OF_##type(row->key.field);
#include "common/query/dimensions.def"
#define FIGURE(...)
#define FACT(id, kinds, name, value)                                                               \
    case COLUMN_##id:                                                                              \
        return text_cell(value);
#include "common/query/columns.def"
    default:
        return columns[id].unit == UNIT_ID ? id_cell((int64_t)column_figure(row, id))
                                           : (struct cell){.number = column_figure(row, id)};
    }
}

const char *column_text(struct report *report, const struct row *row, enum column_id id)
{
    struct cell cell = column_cell(report, row, id);
    return cell.is_null ? NULL : cell.text ?: names_format(&report->names, "%lu", cell.number);
}

bool columns_lack_subject(const struct report *report, const struct row *row)
{
    bool asked = false, has = false;
#define KEY(id, field, type, name, dimensions, slot, frame, traits, value)                         \
    asked |= (IS_SUBJECT & (traits)) && report->request.by & (dimensions);                         \
    has |= (IS_SUBJECT & (traits)) && row->key.field;
#include "common/query/dimensions.def"
    return asked && !has;
}

/* A row with what orders it, so that sorting need not visit the rows. */
struct keyed_row {
    struct row *row;
    struct cell cell;
    uint64_t total_ns, calls; /* these break ties */
};

static bool precedes(const void *a, const void *b, const void *context)
{
    const struct column *column = context;
    const struct keyed_row *left = a, *right = b;
    if (left->cell.is_null != right->cell.is_null)
        return right->cell.is_null;
    int order = left->cell.text ? strverscmp(left->cell.text, right->cell.text) : 0;
    if (order)
        return order < 0;
    if (left->cell.number != right->cell.number)
        return (left->cell.number < right->cell.number) == !!(column->traits & IS_KEY);
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns;
    return left->calls > right->calls;
}

/* The leading rows so far. They are sorted only when there are twice as many as are wanted. */
struct leaders {
    struct list keyed, spare;
    const struct keyed_row *last; /* of the wanted ones, as of the latest sorting */
    size_t losers;                /* which are at the start of the report's rows */
};

static void thin_out(struct leaders *leaders, struct report *report, enum column_id id,
                     size_t wanted)
{
    list_sort(&leaders->keyed, report->pool, precedes, &columns[id]);
    while (leaders->keyed.count > wanted) {
        struct keyed_row *loser = leaders->keyed.items[--leaders->keyed.count];
        report->table.rows.entries.items[leaders->losers++] = loser->row;
        list_add(&leaders->spare, report->pool, loser);
    }
    leaders->last = leaders->keyed.items[wanted - 1];
}

void columns_sort(struct report *report, enum column_id id, size_t first)
{
    struct list *rows = &report->table.rows.entries;
    size_t wanted = first && first < rows->count ? first : rows->count;
    if (!wanted)
        return;
    struct leaders leaders = {0};
    LIST_EACH (struct row, row, rows) {
        struct keyed_row keyed = {row, column_cell(report, row, id), row->counts.total_ns,
                                  row->counts.calls};
        if (leaders.last && !precedes(&keyed, leaders.last, &columns[id])) {
            rows->items[leaders.losers++] = row;
            continue;
        }
        struct keyed_row *item = leaders.spare.count ? leaders.spare.items[--leaders.spare.count]
                                                     : pool_take(report->pool, sizeof *item);
        *item = keyed;
        list_add(&leaders.keyed, report->pool, item);
        if (leaders.keyed.count == 2 * wanted)
            thin_out(&leaders, report, id, wanted);
    }
    thin_out(&leaders, report, id, wanted);
    memmove(rows->items + wanted, rows->items, leaders.losers * sizeof *rows->items);
    for (size_t i = 0; i < wanted; i++)
        rows->items[i] = ((struct keyed_row *)leaders.keyed.items[i])->row;
}
