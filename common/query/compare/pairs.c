#include "common/query/compare/pairs.h"

#include <string.h>

bool pairs_use_key(enum matching matching, enum column_id id)
{
    return matching == WITHIN_A_RUN || !(columns[id].traits & VARIES_BY_RUN);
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

static const char *key_of(struct names *names, struct report *report, const struct row *row,
                          enum column_id id, enum matching matching)
{
    const char *text = pairs_use_key(matching, id) ? column_text(report, row, id) : NULL;
    if (!text)
        return NULL;
    if (id == COLUMN_PID && row->key.namesakes)
        return names_format(names, "%s (%lu)", text, row->key.namesakes + 1);
    if (matching == ACROSS_RUNS && columns[id].traits & HAS_ADDRESSES)
        return without_addresses(names, text);
    return names_string(names, text);
}

struct list pairs_match(struct report *const reports[SIDES], enum matching matching)
{
    struct names *names = &reports[AFTER]->names;
    struct map pairs = {0};
    for (enum side side = reports[BEFORE] ? BEFORE : AFTER; side < SIDES; side++) {
        LIST_EACH (const struct row, row, &reports[side]->table.rows.entries) {
            const char *keys[KEY_COLUMNS];
            for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++)
                keys[id] = key_of(names, reports[side], row, id, matching);
            struct pair *pair = map_get(&pairs, names->pool, keys, sizeof keys, sizeof *pair);
            struct row *sum = &pair->rows[side];
            pair->function = row->key.function;
            counts_add(&sum->counts, &row->counts);
            for (uint32_t i = 0; i < row->bin_count; i++)
                row_add_bin(sum, names->pool, row->bins[i].ns, row->bins[i].count);
        }
    }
    return pairs.entries;
}

uint64_t pair_figure(const struct pair *pair, enum side side, enum column_id id)
{
    const struct row *row = &pair->rows[side];
    uint64_t number = column_figure(row, id);
    return id == COLUMN_ERRORS ? number - row->counts.retries : number;
}
