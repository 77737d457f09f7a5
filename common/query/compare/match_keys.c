#include "common/query/compare/match_keys.h"

#include <string.h>

#include "common/query/compare/renames.h"

/* Rows far outnumber the values of their keys, so each value is put in its matching form once. */
struct known_key {
    uint64_t id, number;
    const void *value;
    const char *key;
};

/* "libz.so.1+0x3f10" becomes "libz.so.1", and "0x55d0 (first used in f)" "(first used in f)". */
static const char *without_addresses(struct names *names, const char *name)
{
    TEXT_LOCAL(text, 1 << 16);
    for (const char *at = name; *at;) {
        bool leads = at == name && !strncmp(at, "0x", 2);
        if (leads || !strncmp(at, "+0x", 3)) {
            at += leads ? 2 : 3;
            at += strspn(at, "0123456789abcdef");
            at += leads && *at == ' ';
        } else {
            text_append(&text, at++, 1);
        }
    }
    return names_string(names, text.size ? text.bytes : "(unnamed)");
}

static bool is_file_name(enum column_id id)
{
    return id == COLUMN_FILE || id == COLUMN_FOLDER;
}

static bool may_name_a_binary(enum column_id id)
{
    return columns[id].traits & HAS_ADDRESSES || id == COLUMN_PROGRAM || id == COLUMN_THREAD ||
           id == COLUMN_MODULE || id == COLUMN_LIBRARY;
}

static const char *make_key(struct match_keys *keys, const struct row *row, enum column_id id)
{
    struct names *names = &keys->model->names;
    struct report *report = keys->report;
    const char *text = column_text(report, row, id);
    if (id == COLUMN_PID && row->key.namesakes)
        return names_format(names, "%s (%lu)", text, row->key.namesakes + 1);
    if (keys->matching == WITHIN_A_RUN)
        return names_string(names, text);
    if (id == COLUMN_STACK)
        text = column_stack_text(&report->names, row->key.stack, false);
    /* Sampled code without a symbol is named after its module and address. */
    bool is_code = (id == COLUMN_NAME || id == COLUMN_PATH) && report->request.kind == ROWS_CPU;
    if (may_name_a_binary(id) || (is_code && strpbrk(text, "+(")))
        text = renames_apply(&keys->renames, names, text);
    if (columns[id].traits & HAS_ADDRESSES || is_code)
        return without_addresses(names, text);
    return is_file_name(id) ? temporary_key(&keys->temporary, names_string(names, text))
                            : names_string(names, text);
}

static const char *key_of(struct match_keys *keys, const struct row *row, enum column_id id)
{
    struct cell cell = column_cell(keys->report, row, id);
    if (cell.is_null)
        return NULL;
    if (cell.text && keys->only_shown)
        return cell.text;
    struct known_key wanted = {id, cell.number | (id == COLUMN_PID ? row->key.namesakes << 32 : 0),
                               .value =
                                   id == COLUMN_STACK ? (const void *)row->key.stack : cell.text};
    const struct known_key *last = keys->last[id];
    if (last && last->number == wanted.number && last->value == wanted.value)
        return last->key;
    struct known_key *known = map_get(&keys->known, keys->model->pool, &wanted,
                                      offsetof(struct known_key, key), sizeof wanted);
    known->key = known->key ?: make_key(keys, row, id);
    keys->last[id] = known;
    return known->key;
}

void match_keys_find(struct match_keys *keys, const struct row *row, const char **texts)
{
    for (size_t i = 0; i < keys->used.count; i++)
        texts[i] = key_of(keys, row, keys->used.ids[i]);
}

void match_keys_begin_run(struct match_keys *keys, struct report *report)
{
    keys->report = report;
    keys->known = (struct map){0};
    memset(keys->last, 0, sizeof keys->last);
    if (keys->matching == ACROSS_RUNS)
        keys->renames = renames_find(report, keys->model);
}

static void note_file_name(struct match_keys *keys, struct map *noted, enum side side,
                           const char *name)
{
    size_t count = noted->entries.count;
    if (name && map_get(noted, keys->model->pool, &name, sizeof name, sizeof name) &&
        noted->entries.count > count)
        temporary_note(&keys->temporary, side, name);
}

static void note_file_names(struct match_keys *keys, enum side side, const struct report *report)
{
    struct map noted = {0};
    TABLE_EACH (row, &report->table) {
        note_file_name(keys, &noted, side, row->key.file);
        note_file_name(keys, &noted, side, row->key.folder);
    }
}

void match_keys_start(struct match_keys *keys, const struct runs sides[SIDES],
                      enum matching matching)
{
    struct report *model = sides[AFTER].reports[0];
    unsigned by = model->table.by;
    *keys =
        (struct match_keys){.matching = matching, .model = model, .temporary.names = &model->names};
    for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++) {
        if ((!columns[id].by || columns[id].by & by) && matching_uses(matching, id))
            keys->used.ids[keys->used.count++] = id;
    }
    if (matching == WITHIN_A_RUN || !(by & (BY_FILE | BY_FOLDER)))
        return;
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t run = 0; run < sides[side].count; run++)
            note_file_names(keys, side, sides[side].reports[run]);
    }
}
