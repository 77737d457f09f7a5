#include "cli/output/column_options.h"

#include <string.h>

#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/settings/pattern.h"

/* The function is no dimension, since every row has it, but users ask for it. */
static const struct {
    const char *name, *alias;
    unsigned by;
} dimensions[] = {
#define DIMENSION(id, name, alias) {name, alias, BY_##id},
#include "common/query/dimensions.def"
    {"function", "name", 0},
};

static void refuse_dimension(struct pattern word)
{
    TEXT_LOCAL(known, 512);
    const char *last = NULL;
    for (size_t i = 0; i < DIMENSIONS; i++) {
        if (dimensions[i].name && last)
            text_format(&known, "%s%s", known.size ? ", " : "", last);
        last = dimensions[i].name ?: last;
    }
    message("unknown dimension '%.*s'; --by takes %s and %s", (int)word.size, word.text,
            known.bytes, last);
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
        while (i <= DIMENSIONS && !spells(word, dimensions[i].name) &&
               !spells(word, dimensions[i].alias))
            i++;
        if (i > DIMENSIONS) {
            refuse_dimension(word);
            return false;
        }
        *by |= dimensions[i].by;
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
