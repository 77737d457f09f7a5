#include "cli/output/where_option.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "cli/output/column_options.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/where.h"
#include "common/screen/grid.h"

/* Each comes before those that it starts with. */
static const struct sign {
    const char *text;
    enum relation relation;
    uint64_t step; /* from the number given to the bound */
} signs[] = {
    {"==", RELATION_MATCHES, 0}, {"=", RELATION_MATCHES, 0},
    {"!=", RELATION_DIFFERS, 0}, {">=", RELATION_AT_LEAST, 0},
    {">", RELATION_AT_LEAST, 1}, {"<=", RELATION_BELOW, 1},
    {"<", RELATION_BELOW, 0},    {0},
};

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end != text && isblank((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static bool parse_bound(struct condition *condition, const struct sign *sign, const char *value)
{
    const char *name = where_key_name(condition->key);
    enum unit unit = condition->key < COLUMN_IDS ? columns[condition->key].unit : UNIT_TEXT;
    if (unit_is_text(unit) || unit == UNIT_FLAG) {
        message("%s is no number, so --where takes %s=GLOB or %s!=GLOB", name, name, name);
        return false;
    }
    uint64_t *bound = &condition->bound;
    if (!(unit == UNIT_NS && quantity_ns(value, bound)) && !quantity_count(value, bound) &&
        !(unit == UNIT_BYTES && quantity_bytes(value, bound))) {
        message("bad value '%s'; --where compares %s with a number, such as %s", value, name,
                unit == UNIT_NS ? "10ms" : "100");
        return false;
    }
    *bound += *bound < UINT64_MAX ? sign->step : 0;
    return true;
}

/* Errors are named, in capitals, the flags are in small letters, and a folder has no last slash. */
static const char *in_own_spelling(unsigned key, char *glob)
{
    uint64_t number;
    if (key == COLUMN_ERRNO && quantity_count(glob, &number) && number <= INT_MAX)
        return (number ? strerrorname_np((int)number) : "null") ?: glob;
    for (size_t size = strlen(glob); key == COLUMN_FOLDER && size > 1 && glob[size - 1] == '/';)
        glob[--size] = '\0';
    bool is_flag = key == WHERE_IDLE || (key < COLUMN_IDS && columns[key].unit == UNIT_FLAG);
    if (!is_flag && (key != COLUMN_ERRNO || !strcmp(glob, "null")))
        return glob;
    for (char *at = glob; *at; at++)
        *at = (char)(is_flag ? tolower((unsigned char)*at) : toupper((unsigned char)*at));
    return glob;
}

bool where_parse(char *value, struct report_request *request)
{
    static struct where where;
    char *end = value + strcspn(value, "=!<>");
    const struct sign *sign = signs;
    while (sign->text && strncmp(end, sign->text, strlen(sign->text)) != 0)
        sign++;
    if (!sign->text && !quantity_is_word(value, "help")) {
        message("bad value '%s'; --where takes KEY=GLOB, such as 'file=/etc/*'", value);
        return false;
    }
    char *operand = trimmed(end + strlen(sign->text ?: ""));
    *end = '\0';
    struct condition condition = {.relation = sign->relation};
    if (!columns_parse_key(trimmed(value), &condition.key))
        return false;
    if (sign->relation == RELATION_MATCHES || sign->relation == RELATION_DIFFERS)
        condition.glob = in_own_spelling(condition.key, operand);
    else if (!parse_bound(&condition, sign, operand))
        return false;
    if (where_add(&where, condition, request))
        return true;
    message("--where can be given at most %d times", MOST_CONDITIONS);
    return false;
}

static void print_hint(const struct report *report, const struct condition *condition,
                       struct text *out)
{
    const char *glob = condition->glob, *key = where_key_name(condition->key);
    /* The first screen calls it that. */
    if (condition->key == COLUMN_THREAD && !strcmp(glob, "main") && report->pid) {
        grid_line(out,
                  "A main thread has its program's name, and the pid as its tid: --where 'tid=%d'",
                  report->pid);
    } else if (strchr(glob, ',') || strchr(glob, '|')) {
        TEXT_LOCAL(choices, 1024);
        for (const char *at = glob; *at; at++)
            text_append(&choices, *at == ',' ? "|" : at, 1);
        grid_line(out, "For any of several values: --where '%s=@(%s)'", key, choices.bytes);
    } else if (columns[condition->key].unit == UNIT_TEXT && !strchr(glob, '*')) {
        grid_line(out, "A glob must match the whole %s. For a part: --where '%s=*%s*'", key, key,
                  glob);
    }
}

void where_print_hints(const struct report *report, struct text *out)
{
    const struct where *where = (const struct where *)report->request.filter;
    for (size_t i = 0; where && i < where->count; i++) {
        const struct condition *at = &where->conditions[i];
        if (at->relation == RELATION_MATCHES && at->key < KEY_COLUMNS && *at->glob &&
            !strpbrk(at->glob, "('") && strcmp(at->glob, "null") != 0)
            print_hint(report, at, out);
    }
}
