#include "common/query/where.h"

#include <fnmatch.h>

const char *where_key_name(unsigned key)
{
    return key == WHERE_SYMBOL ? "symbol" : key == WHERE_IDLE ? "idle" : columns[key].name;
}

/* A figure is known only once all of a row's calls are added. */
static bool is_figure(unsigned key)
{
    return key >= KEY_COLUMNS && key < COLUMN_IDS && !unit_is_text(columns[key].unit);
}

/* A name such as operator[] is also its own glob. */
static bool text_matches(const char *glob, const char *text)
{
    if (!text)
        return !*glob || !strcmp(glob, "null");
    return !strcmp(glob, text) || !fnmatch(glob, text, FNM_EXTMATCH);
}

static bool stack_matches(struct names *names, const char *glob, const struct stack *stack)
{
    STACK_EACH_FRAME (frame, names, stack) {
        if (text_matches(glob, frame->name))
            return true;
    }
    return false;
}

static bool path_matches(const char *glob, const struct path *path)
{
    while (path && !text_matches(glob, path->function->name))
        path = path->parent;
    return path;
}

static bool row_matches(struct report *report, const struct row *row, unsigned key,
                        const char *glob)
{
    if (key == WHERE_SYMBOL)
        return text_matches(glob, row->key.function->symbol);
    if (key == COLUMN_STACK && row->key.stack)
        return stack_matches(&report->names, glob, row->key.stack);
    if (key == COLUMN_PATH)
        return path_matches(glob, row->key.path);
    if (columns[key].unit == UNIT_FLAG)
        return text_matches(glob, column_figure(row, key) ? "true" : "false");
    return text_matches(glob, column_text(report, row, key));
}

static bool holds_for_row(struct report *report, const struct row *row,
                          const struct condition *condition)
{
    if (condition->glob)
        return row_matches(report, row, condition->key, condition->glob) ==
               (condition->relation == RELATION_MATCHES);
    struct cell cell = column_cell(report, row, condition->key);
    return !cell.is_null &&
           (cell.number >= condition->bound) == (condition->relation == RELATION_AT_LEAST);
}

/* What a condition depends on, as a number: equal things are equal pointers. */
static uint64_t identity_of(const struct row_key *row_key, unsigned key)
{
    uint64_t identity = 0;
    switch (key) {
#define KEY(id, field, type, ...)                                                                  \
    case COLUMN_##id:                                                                              \
        memcpy(&identity, &row_key->field, sizeof(KEY_TYPE_##type));                               \
        return identity;
#include "common/query/dimensions.def"
    default:
        return (uintptr_t)row_key->function;
    }
}

/* Records far outnumber the values of a key, so each value is judged once. */
struct verdict {
    const struct condition *condition;
    uint64_t identity;
    bool is_known, holds;
};

static bool holds_for_call(struct report *report, const struct call *call,
                           const struct condition *condition)
{
    unsigned key = condition->key;
    if (key == WHERE_IDLE)
        return text_matches(condition->glob, call->idle ? "true" : "false") ==
               (condition->relation == RELATION_MATCHES);
    /* Any of a key's dimensions gives it. For `module`, the last reads no symbols. */
    unsigned by = key < KEY_COLUMNS ? columns[key].by : 0;
    struct row_key row_key;
    dimensions_key_of(&row_key, by ? 1U << (31 - __builtin_clz(by)) : 0, &report->names, call);
    struct verdict fresh = {condition, .identity = identity_of(&row_key, key)};
    struct verdict *verdict = map_get(&report->verdicts, report->pool, &fresh,
                                      offsetof(struct verdict, is_known), sizeof fresh)
                                  ?: &fresh;
    if (!verdict->is_known)
        verdict->holds = holds_for_row(report, &(struct row){.key = row_key}, condition);
    verdict->is_known = true;
    return verdict->holds;
}

static bool keeps_call(struct report *report, const struct call *call, unsigned ignored)
{
    const struct where *where = (const struct where *)report->request.filter;
    for (const struct condition *at = where->conditions; at != where->conditions + where->count;
         at++) {
        bool is_ignored = at->key < KEY_COLUMNS && columns[at->key].by & ignored;
        if (!is_ignored && !is_figure(at->key) && !holds_for_call(report, call, at))
            return false;
    }
    return true;
}

bool where_add(struct where *where, struct condition condition, struct report_request *request)
{
    if (where->count == MOST_CONDITIONS)
        return false;
    where->conditions[where->count++] = condition;
    where->filter.by |= condition.key < KEY_COLUMNS ? columns[condition.key].by : 0;
    where->filter.keeps = keeps_call;
    request->filter = &where->filter;
    return true;
}

bool where_asks_for(const struct report_request *request, unsigned dimensions)
{
    return request->filter && request->filter->by & dimensions;
}

const char *where_missing_figure(const struct report_request *request)
{
    const struct where *where = (const struct where *)request->filter;
    for (size_t i = 0; where && i < where->count; i++) {
        unsigned key = where->conditions[i].key;
        if (key < COLUMN_IDS &&
            (!column_is_of(key, request->kind) || column_is_beyond_history(request, key)))
            return columns[key].name;
    }
    return NULL;
}

bool where_keeps_row(struct report *report, const struct row *row)
{
    const struct where *where = (const struct where *)report->request.filter;
    for (size_t i = 0; where && i < where->count; i++) {
        const struct condition *condition = &where->conditions[i];
        if (is_figure(condition->key) && !holds_for_row(report, row, condition))
            return false;
    }
    return true;
}
