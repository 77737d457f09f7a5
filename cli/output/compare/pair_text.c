#include "cli/output/compare/pair_text.h"

#include <stdlib.h>
#include <string.h>

#include "common/query/phrase.h"
#include "common/query/rows.h"
#include "common/screen/heap.h"
#include "common/screen/screen.h"

struct figure pair_figure_text(const struct pair *pair, enum side side, enum column_id id)
{
    uint64_t number = pair_figure(pair, side, id);
    const struct counts *counts = &pair->rows[side].counts;
    if (columns[id].unit == UNIT_NS)
        return screen_time(counts, number);
    if (id == COLUMN_CALLS && counts->is_partial)
        return screen_count(counts, number);
    return screen_estimate(columns[id].unit == UNIT_BYTES ? figure_bytes(number)
                                                          : figure_count(number),
                           counts->estimated && counts->heap.most_size);
}

void pair_add_key(struct text *text, const struct pair *pair, enum column_id id)
{
    const char *key = pair->keys[id];
    if (!key)
        return;
    if (id == COLUMN_TIME)
        text_format(text, "at %lus", strtoul(key, NULL, 10) / 1000000000);
    else if (id == COLUMN_NAME || id == COLUMN_SITE || id == COLUMN_VIA)
        phrase_site(text, key);
    else
        text_add(text, key);
    if (id == COLUMN_SOURCE && pair->has_more_sources)
        text_add(text, " and more");
}

void pair_add_listed_key(struct text *text, const struct pair *pair, enum column_id id,
                         const char *before)
{
    if (!pair->keys[id] || id == COLUMN_SPAN)
        return;
    text_add(text, before);
    if (columns[id].unit == UNIT_ID) {
        text_add(text, columns[id].name);
        text_add(text, " ");
    }
    pair_add_key(text, pair, id);
}

void pair_add_keys(struct text *text, const struct pair *pair, const char *between)
{
    for (enum column_id id = COLUMN_NAME + 1; (int)id < KEY_COLUMNS; id++)
        pair_add_listed_key(text, pair, id, between);
}

void pair_add_label(struct text *text, const struct pair *pair, const char *between)
{
    TEXT_LOCAL(keys, 8192);
    pair_add_keys(&keys, pair, between);
    if (!strcmp(pair->keys[COLUMN_NAME], rows_all_functions.name)) {
        text_add(text, keys.size ? keys.bytes + strlen(between) : "(none)");
        return;
    }
    pair_add_key(text, pair, COLUMN_NAME);
    text_add(text, keys.bytes);
}

const char *pair_label_title(const struct report *report)
{
    return report->request.rolls_up ? "all functions of" : "function";
}
