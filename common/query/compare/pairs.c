#include "common/query/compare/pairs.h"

#include <string.h>

#include "common/query/compare/renames.h"
#include "common/query/compare/temporary.h"
#include "common/query/where.h"

struct matcher {
    const struct runs *sides;
    enum matching matching;
    struct names *names; /* of the first new run */
    struct map pairs;
    struct list renames; /* of the run that is being added */
    struct temporary_names temporary;
    struct map known_keys; /* of that run */
    const struct known_key *last_keys[KEY_COLUMNS];
};

/* Rows far outnumber the values of their keys, so each value is put in its matching form once. */
struct known_key {
    uint64_t id, number;
    const void *value;
    const char *key;
};

static bool matches_by(enum matching matching, enum column_id id)
{
    return matching == WITHIN_A_RUN || !(columns[id].traits & VARIES_BY_RUN);
}

bool pairs_show_key(enum column_id id)
{
    return matches_by(ACROSS_RUNS, id) || id == COLUMN_SOURCE;
}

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

static const char *make_key(struct matcher *matcher, struct report *report, const struct row *row,
                            enum column_id id)
{
    struct names *names = matcher->names;
    const char *text = column_text(report, row, id);
    if (id == COLUMN_PID && row->key.namesakes)
        return names_format(names, "%s (%lu)", text, row->key.namesakes + 1);
    if (matcher->matching == WITHIN_A_RUN)
        return names_string(names, text);
    if (id == COLUMN_STACK)
        text = column_stack_text(&report->names, row->key.stack, false);
    /* Sampled code without a symbol is named after its module and address. */
    bool is_code = (id == COLUMN_NAME || id == COLUMN_PATH) && report->request.kind == ROWS_CPU;
    if (may_name_a_binary(id) || (is_code && strpbrk(text, "+(")))
        text = renames_apply(&matcher->renames, names, text);
    if (columns[id].traits & HAS_ADDRESSES || is_code)
        return without_addresses(names, text);
    return is_file_name(id) ? temporary_key(&matcher->temporary, names_string(names, text))
                            : names_string(names, text);
}

static const char *key_of(struct matcher *matcher, struct report *report, const struct row *row,
                          enum column_id id)
{
    if (columns[id].by && !(columns[id].by & report->table.by))
        return NULL;
    struct cell cell = column_cell(report, row, id);
    if (cell.is_null || !matches_by(matcher->matching, id))
        return NULL;
    struct known_key wanted = {id, cell.number | (id == COLUMN_PID ? row->key.namesakes << 32 : 0),
                               .value =
                                   id == COLUMN_STACK ? (const void *)row->key.stack : cell.text};
    const struct known_key *last = matcher->last_keys[id];
    if (last && last->number == wanted.number && last->value == wanted.value)
        return last->key;
    struct known_key *known = map_get(&matcher->known_keys, matcher->names->pool, &wanted,
                                      offsetof(struct known_key, key), sizeof wanted);
    known->key = known->key ?: make_key(matcher, report, row, id);
    matcher->last_keys[id] = known;
    return known->key;
}

static void note_file_name(struct matcher *matcher, struct map *noted, enum side side,
                           const char *name)
{
    size_t count = noted->entries.count;
    if (name && map_get(noted, matcher->names->pool, &name, sizeof name, sizeof name) &&
        noted->entries.count > count)
        temporary_note(&matcher->temporary, side, name);
}

static void note_file_names(struct matcher *matcher, enum side side, const struct report *report)
{
    struct map noted = {0};
    TABLE_EACH (row, &report->table) {
        note_file_name(matcher, &noted, side, row->key.file);
        note_file_name(matcher, &noted, side, row->key.folder);
    }
}

static struct pair *pair_of(struct matcher *matcher, struct report *report, const struct row *row)
{
    struct pool *pool = matcher->names->pool;
    const char *keys[KEY_COLUMNS];
    for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++)
        keys[id] = key_of(matcher, report, row, id);
    struct pair *pair = map_get(&matcher->pairs, pool, keys, sizeof keys, sizeof *pair);
    pair->function = row->key.function;
    for (enum side side = 0; side < SIDES; side++) {
        size_t count = pair->run_counts[side] = matcher->sides[side].count;
        if (count > 1 && !pair->of_runs[side])
            pair->of_runs[side] = pool_take(pool, count * sizeof(struct row));
    }
    return pair;
}

static void note_source(struct pair *pair, const char *source, const struct counts *counts)
{
    uint64_t weight = counts->calls ?: counts->self_ns;
    pair->has_more_sources |= pair->source && pair->source != source;
    if (!pair->source || weight > pair->source_weight) {
        pair->source = source;
        pair->source_weight = weight;
    }
}

static void add_run(struct matcher *matcher, enum side side, size_t run)
{
    struct report *report = matcher->sides[side].reports[run];
    matcher->known_keys = (struct map){0};
    memset(matcher->last_keys, 0, sizeof matcher->last_keys);
    if (matcher->matching == ACROSS_RUNS)
        matcher->renames = renames_find(report, matcher->sides[AFTER].reports[0]);
    TABLE_EACH (row, &report->table) {
        struct pair *pair = pair_of(matcher, report, row);
        struct row *sum = pair->of_runs[side] ? &pair->of_runs[side][run] : &pair->rows[side];
        pair->is_wanted |= where_keeps_row(report, row);
        if (matcher->matching == ACROSS_RUNS && side == AFTER && row->key.source)
            note_source(pair, names_string(matcher->names, row->key.source), &row->counts);
        counts_add(&sum->counts, &row->counts);
        for (uint32_t i = 0; i < row->bin_count; i++)
            row_add_bin(sum, matcher->names->pool, row->bins[i].ns, row->bins[i].count);
    }
}

static void choose_typical_row(struct pair *pair, enum side side)
{
    uint64_t total_ns = pair_figure(pair, side, COLUMN_TOTAL);
    for (size_t i = 0; pair->of_runs[side] && i < pair->run_counts[side]; i++) {
        const struct row *row = &pair->of_runs[side][i];
        if (column_figure(row, COLUMN_TOTAL) == total_ns && !pair->rows[side].counts.calls)
            pair->rows[side] = *row;
    }
}

struct list pairs_match(const struct runs sides[SIDES], enum matching matching)
{
    struct names *names = &sides[AFTER].reports[0]->names;
    struct matcher matcher = {sides, matching, names, .temporary.names = names};
    for (enum side side = 0; matching == ACROSS_RUNS && side < SIDES; side++) {
        for (size_t run = 0; run < sides[side].count; run++)
            note_file_names(&matcher, side, sides[side].reports[run]);
    }
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t run = 0; run < sides[side].count; run++)
            add_run(&matcher, side, run);
    }
    struct list wanted = {0};
    LIST_EACH (struct pair, pair, &matcher.pairs.entries) {
        /* Only now, as the keys are how the map finds a pair. */
        if (pair->source)
            pair->keys[COLUMN_SOURCE] = pair->source;
        choose_typical_row(pair, BEFORE);
        choose_typical_row(pair, AFTER);
        if (pair->is_wanted)
            list_add(&wanted, names->pool, pair);
    }
    return wanted;
}

void pair_spread(const struct pair *pair, enum side side, enum column_id id, struct spread *spread)
{
    const struct row *rows = pair->of_runs[side] ?: &pair->rows[side];
    spread->count = 0;
    for (size_t i = 0; i < (pair->of_runs[side] ? pair->run_counts[side] : 1); i++) {
        uint64_t number = column_figure(&rows[i], id);
        spread_add(spread, id == COLUMN_ERRORS ? number - rows[i].counts.retries : number);
    }
}

uint64_t pair_figure(const struct pair *pair, enum side side, enum column_id id)
{
    struct spread spread;
    pair_spread(pair, side, id, &spread);
    return spread_typical(&spread, columns[id].unit == UNIT_NS);
}

bool pair_is_on(const struct pair *pair, enum side side)
{
    bool is_on = pair->rows[side].counts.calls;
    for (size_t i = 0; pair->of_runs[side] && i < pair->run_counts[side]; i++)
        is_on |= pair->of_runs[side][i].counts.calls != 0;
    return is_on;
}
