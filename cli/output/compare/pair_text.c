#include "cli/output/compare/pair_text.h"

#include <stdlib.h>
#include <string.h>

#include "common/query/rows.h"
#include "common/screen/screen.h"

struct figure pair_figure_text(const struct pair *pair, enum side side, enum column_id id)
{
    uint64_t number = pair_figure(pair, side, id);
    if (columns[id].unit == UNIT_NS)
        return screen_time(&pair->rows[side].counts, number);
    return columns[id].unit == UNIT_BYTES ? figure_bytes(number) : figure_count(number);
}

void pair_add_keys(struct text *text, const struct pair *pair, const char *between)
{
    for (enum column_id id = COLUMN_NAME + 1; (int)id < KEY_COLUMNS; id++) {
        if (!pair->keys[id] || id == COLUMN_SPAN)
            continue;
        text_add(text, between);
        if (id == COLUMN_TIME) {
            text_format(text, "at %lus", strtoul(pair->keys[id], NULL, 10) / 1000000000);
            continue;
        }
        if (columns[id].unit == UNIT_ID)
            text_format(text, "%s ", columns[id].name);
        text_add(text, pair->keys[id]);
    }
}

void pair_add_label(struct text *text, const struct pair *pair, const char *between)
{
    TEXT_LOCAL(keys, 8192);
    pair_add_keys(&keys, pair, between);
    if (strcmp(pair->keys[COLUMN_NAME], rows_all_functions.name) != 0)
        text_format(text, "%s%s", pair->keys[COLUMN_NAME], keys.bytes);
    else
        text_add(text, keys.size ? keys.bytes + strlen(between) : "(none)");
}

const char *pair_label_title(const struct report *report)
{
    return report->request.rolls_up ? "all functions of" : "function";
}
