#include "cli/output/column_options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/where.h"
#include "common/settings/nearest.h"

/* The function is no dimension, since every row has it, but users ask for it. */
static const struct {
    const char *name, *alias;
    unsigned by;
} dimensions[] = {
#define DIMENSION(id, name, alias) {name, alias, BY_##id},
#include "common/query/dimensions.def"
    {"function", "name", 0},
    /* Other words that people try. */
    {"func", "call", 0},
    {"path", "filename", BY_FILE},
    {"socket", "peer", BY_FILE},
    {"dir", "directories", BY_FOLDER},
    {"caller", "line", BY_SITE},
    {"callsite", "location", BY_SITE},
    {"exe", "executable", BY_PROGRAM},
    {"processes", "command", BY_PROCESS},
    {"libraries", NULL, BY_LIBRARY},
    {"mutex", "mutexes", BY_LOCK},
    {"backtrace", "callstack", BY_STACK},
};

enum { DIMENSION_WORDS = sizeof dimensions / sizeof *dimensions };

/* What people call a column, beside its own names. `keys` is what --where takes the word for. */
static const struct synonym {
    const char *words;
    enum column_id sorts, keys;
} synonyms[] = {
    {"time duration elapsed wall inclusive cumulative", COLUMN_TOTAL, COLUMN_TOTAL},
    {"own exclusive", COLUMN_SELF, COLUMN_SELF},
    {"count call frequency", COLUMN_CALLS, COLUMN_CALLS},
    {"error", COLUMN_ERRORS, COLUMN_ERRNO},
    {"failures failed fails", COLUMN_ERRORS, COLUMN_ERRORS},
    {"size byte io", COLUMN_BYTES, COLUMN_BYTES},
    {"average avg latency", COLUMN_MEAN, COLUMN_MEAN},
    {"median", COLUMN_P50, COLUMN_P50},
    {"tail", COLUMN_P99, COLUMN_P99},
    {"maximum slowest longest worst", COLUMN_MAX, COLUMN_MAX},
    {"func", COLUMN_NAME, COLUMN_NAME},
    {"process", COLUMN_PID, COLUMN_PID},
    {"lib", COLUMN_LIBRARY, COLUMN_LIBRARY},
    {"dir directory", COLUMN_FOLDER, COLUMN_FOLDER},
    {"caller callsite", COLUMN_SITE, COLUMN_SITE},
    {"filename", COLUMN_FILE, COLUMN_FILE},
    {"exe executable", COLUMN_PROGRAM, COLUMN_PROGRAM},
    {"group", COLUMN_KIND, COLUMN_KIND},
};

/* The words that an option takes. A NULL among them is left out. */
struct choices {
    const char *option, *noun;
    const char *words[WHERE_KEYS];
};

_Static_assert((int)DIMENSIONS <= (int)WHERE_KEYS, "room for the dimensions");

/* The word "help" is no mistake: it prints the choices, for people and for the completion. */
static void refuse(const struct choices *choices, struct pattern word)
{
    TEXT_LOCAL(known, 2048);
    struct nearest nearest;
    nearest_init(&nearest, word);
    nearest.limit++;
    bool lists = quantity_spells(word.text, word.size, "help");
    for (const char *const *at = choices->words; at != choices->words + WHERE_KEYS; at++) {
        if (!*at)
            continue;
        text_format(&known, "%s%s", !known.size ? "" : lists ? "\n" : ", ", *at);
        nearest_offer(&nearest, *at);
    }
    if (lists)
        exit(puts(known.bytes) < 0 || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
    TEXT_LOCAL(hint, 128);
    if (nearest.count)
        text_format(&hint, " (nearest: %s)", nearest.names[0].text);
    message("unknown %s '%.*s'%s; %s takes %s", choices->noun, (int)word.size, word.text,
            hint.bytes, choices->option, known.bytes);
}

static bool spells(struct pattern word, const char *name)
{
    if (!name)
        return false;
    bool plural = word.size > 1 && (word.text[word.size - 1] | ' ') == 's';
    return quantity_spells(word.text, word.size, name) ||
           (plural && quantity_spells(word.text, word.size - 1, name));
}

const char *columns_dimension_name(unsigned by)
{
    for (size_t i = 0; i < DIMENSIONS; i++) {
        if (dimensions[i].by & by && dimensions[i].name)
            return dimensions[i].name;
    }
    return "path";
}

static void refuse_dimension(const char *option, struct pattern word)
{
    struct choices choices = {option, .noun = "dimension"};
    for (size_t i = 0; i < DIMENSIONS; i++)
        choices.words[i] = dimensions[i].name;
    refuse(&choices, word);
}

static bool parse_dimensions(const char *option, const char *list, unsigned *by, bool *has_function)
{
    for (struct pattern word; pattern_next(&list, &word);) {
        size_t i = 0;
        while (i < DIMENSION_WORDS && !spells(word, dimensions[i].name) &&
               !spells(word, dimensions[i].alias))
            i++;
        if (i == DIMENSION_WORDS) {
            refuse_dimension(option, word);
            return false;
        }
        *by |= dimensions[i].by;
        *has_function |= !dimensions[i].by;
    }
    return true;
}

bool columns_parse_dimensions(const char *list, unsigned *by)
{
    return parse_dimensions("--by", list, by, &(bool){false});
}

bool columns_parse_roll_up(const char *list, struct report_request *request)
{
    bool has_function = false;
    if (!parse_dimensions("--per", list, &request->by, &has_function))
        return false;
    request->rolls_up = !has_function;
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

static const struct synonym *synonym_of(const char *name)
{
    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++) {
        const char *list = synonyms[i].words;
        for (struct pattern word; pattern_next(&list, &word);) {
            TEXT_LOCAL(text, 32);
            text_append(&text, word.text, word.size);
            if (quantity_is_word(name, text.bytes))
                return &synonyms[i];
        }
    }
    return NULL;
}

/* Looks among the first `count` keys. */
static bool parse_key(struct choices *choices, unsigned count, const char *name, unsigned *key)
{
    for (*key = 0; *key < count; ++*key) {
        choices->words[*key] = where_key_name(*key);
        if (*key < COLUMN_IDS ? is_named(&columns[*key], name)
                              : quantity_is_word(name, where_key_name(*key)))
            return true;
    }
    refuse(choices, (struct pattern){name, strlen(name)});
    return false;
}

bool columns_parse_name(const char *name, enum column_id *id)
{
    const struct synonym *synonym = synonym_of(name);
    unsigned key = synonym ? synonym->sorts : 0;
    if (!synonym &&
        !parse_key(&(struct choices){"--sort", .noun = "column"}, COLUMN_IDS, name, &key))
        return false;
    *id = key;
    return true;
}

bool columns_parse_key(const char *name, unsigned *key)
{
    const struct synonym *synonym = synonym_of(name);
    if (synonym)
        *key = synonym->keys;
    return synonym || parse_key(&(struct choices){"--where", .noun = "key"}, WHERE_KEYS, name, key);
}
