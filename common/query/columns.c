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

struct column_list columns_present(const struct report *report)
{
    struct column_list list = {0};
    for (enum column_id id = 0; id < COLUMN_IDS; id++) {
        if (column_is_present(report, id))
            list.ids[list.count++] = id;
    }
    return list;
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

/* Rows far outnumber their errors, stacks and paths, so each of those is put in words once. */
static const char *composed_text(struct report *report, const struct row_key *key,
                                 enum column_id id, uint64_t identity)
{
    struct known_text {
        uint64_t id, identity;
        const char *text;
    } wanted = {id, identity, NULL};
    struct names *names = &report->names;
    struct known_text *known = map_get(&report->key_texts, report->pool, &wanted,
                                       offsetof(struct known_text, text), sizeof wanted);
    if (!known->text)
        known->text = id == COLUMN_STACK  ? column_stack_text(names, key->stack, true)
                      : id == COLUMN_PATH ? path_text(names, key->path)
                                          : names_string(names, ERROR_NAME(key->error));
    return known->text;
}

static struct cell text_cell(const char *text)
{
    return (struct cell){.is_null = !text, .text = text};
}

static struct cell id_cell(int64_t id)
{
    return (struct cell){.is_null = id < 0, .number = id < 0 ? 0 : (uint64_t)id};
}

static inline struct cell figure_cell(const struct row *row, enum column_id id, uint64_t number)
{
    if (column_is_unmeasured(&row->counts, id))
        return text_cell(NULL);
    return columns[id].unit == UNIT_ID ? id_cell((int64_t)number) : (struct cell){.number = number};
}

#define CELL_OF_TEXT(text) text_cell(text)
#define CELL_OF_ID(id) id_cell((id) ?: -1)
#define CELL_OF_NS(ns) ((struct cell){.is_null = !row->key.span_ns, .number = (ns)})
#define CELL_OF_RANK(rank) id_cell(rank)
#define CELL_OF_COMPOSED(value)                                                                    \
    text_cell((value) ? composed_text(report, &row->key, id, (uintptr_t)(value)) : NULL)
#define CELL_OF_ERROR CELL_OF_COMPOSED
#define CELL_OF_FUNCTION(function) text_cell((function) ? (function)->name : NULL)
#define CELL_OF_LOCK(lock) text_cell((lock) ? names_lock(names, lock) : NULL)
#define CELL_OF_STACK CELL_OF_COMPOSED
#define CELL_OF_PATH CELL_OF_COMPOSED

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
#define FIGURE(id, kinds, name, title, unit, by, slot, traits, value)                              \
    case COLUMN_##id:                                                                              \
        return figure_cell(row, COLUMN_##id, (uint64_t)(value));
#define FACT(id, kinds, name, value)                                                               \
    case COLUMN_##id:                                                                              \
        return text_cell(value);
#include "common/query/columns.def"
    default:
        return text_cell(NULL);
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
