#include "common/settings/pattern.h"

#include <string.h>

#include "common/base/quantity.h"
#include "common/format/catalog.h"
#include "common/format/function_rule.h"

#define LIBRARY_PREFIX "lib:"
#define OPERATOR "operator"
enum { LIBRARY_PREFIX_BYTES = sizeof LIBRARY_PREFIX - 1, OPERATOR_BYTES = sizeof OPERATOR - 1 };

static bool is_separator(char c)
{
    return c == ',' || quantity_is_space(c);
}

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* The end of the pattern at `at`. A parenthesis that never closes protects no separator. */
static const char *pattern_end(const char *at)
{
    const char *first_protected = NULL;
    for (size_t depth = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == 'o' &&
                 (starts_with(at, OPERATOR " new") || starts_with(at, OPERATOR " delete")))
            at += OPERATOR_BYTES;
        else if (*at == '(')
            depth++;
        else if (*at == ')' && depth && !--depth)
            first_protected = NULL;
        else if (is_separator(*at) && !depth)
            return at;
        else if (is_separator(*at) && !first_protected)
            first_protected = at;
    }
    return first_protected ? first_protected : at;
}

bool pattern_next(const char **list, struct pattern *pattern)
{
    const char *start = *list;
    while (is_separator(*start))
        start++;
    *list = pattern_end(start);
    *pattern = (struct pattern){start, (size_t)(*list - start)};
    return pattern->size;
}

/* The ']' that closes the set at `open`, or NULL: then the '[' is itself, as in operator[]. */
static const char *set_end(const char *open, const char *end)
{
    const char *first = open + 1;
    if (first < end && (*first == '!' || *first == '^'))
        first++;
    return first < end ? memchr(first + 1, ']', (size_t)(end - first - 1)) : NULL;
}

static bool set_holds(const char *at, const char *close, unsigned char c)
{
    bool negated = *at == '!' || *at == '^';
    for (at += negated; at < close; at++) {
        unsigned char low = (unsigned char)*at;
        if (at + 2 < close && at[1] == '-')
            at += 2;
        if (low <= c && c <= (unsigned char)*at)
            return !negated;
    }
    return negated;
}

/* What follows the element at `at`, which is no star, if it matches `c`; else NULL. */
static const char *match_element(const char *at, const char *end, char c)
{
    const char *close = *at == '[' ? set_end(at, end) : NULL;
    if (close)
        return set_holds(at + 1, close, (unsigned char)c) ? close + 1 : NULL;
    if (*at == '\\' && at + 1 < end)
        return at[1] == c ? at + 2 : NULL;
    return *at == '?' || *at == c ? at + 1 : NULL;
}

/* Going back to the last star alone is enough, and keeps the time to the product of the sizes. */
static bool glob_matches(struct pattern glob, const char *name, size_t size)
{
    const char *at = glob.text, *end = at + glob.size, *after_star = NULL, *next;
    for (size_t i = 0, retry = 0; i < size;) {
        if (at < end && *at == '*') {
            after_star = ++at;
            retry = i;
            if (at == end)
                return true;
        } else if (at < end && (next = match_element(at, end, name[i]))) {
            at = next;
            i++;
        } else if (after_star) {
            at = after_star;
            i = ++retry;
        } else {
            return false;
        }
    }
    while (at < end && *at == '*')
        at++;
    return at == end;
}

/* The size of name[0, size) without the bracketed part that it ends in. */
static size_t size_before(const char *name, size_t size, char open, char close)
{
    size_t depth = 1;
    for (size--; size && depth; size--)
        depth += (name[size - 1] == close) - (name[size - 1] == open);
    return size;
}

/* The size of "ns::f" in "ns::f(int) const". */
static size_t size_without_parameters(const char *name, size_t size)
{
    const char *close = strrchr(name, ')');
    if (!close || strchr(close, ':') || strchr(close, '>'))
        return size;
    return size_before(name, (size_t)(close - name) + 1, '(', ')');
}

/* The size of "ns::f" in "ns::f[abi:cxx11]<int>". */
static size_t size_without_suffixes(const char *name, size_t size)
{
    /* In operator-> and its like the bracket never opens, and the size stays. */
    if (size && name[size - 1] == '>')
        size = size_before(name, size, '<', '>') ?: size;
    if (size && name[size - 1] == ' ') /* as in "operator<< <int>" */
        size--;
    for (const char *tag = name; (tag = memchr(tag, '[', size - (size_t)(tag - name))); tag++)
        if (starts_with(tag, "[abi:") && strchr(tag, ']') == name + size - 1)
            return (size_t)(tag - name);
    return size;
}

/* Where "ns::f" starts in "int ns::f<int>" or "virtual thunk to ns::f". */
static size_t qualified_start(const char *name, size_t size)
{
    size_t start = 0;
    int angles = 0, parentheses = 0;
    for (size_t i = 0; i < size; i++) {
        parentheses += (name[i] == '(') - (name[i] == ')');
        if (!parentheses)
            angles += (name[i] == '<') - (name[i] == '>');
        if (parentheses || angles)
            continue;
        if (name[i] == ' ')
            start = i + 1;
        else if ((i == start || name[i - 1] == ':') && name[i] == 'o' &&
                 starts_with(name + i, OPERATOR) &&
                 strchr(" <>=!+-*/%&|^~,([\"", name[i + OPERATOR_BYTES]))
            break;
    }
    return start;
}

static bool spelling_matches(struct pattern pattern, const char *name, size_t size)
{
    /* A name pasted from a report may hold brackets, which a glob would take for a set. */
    return (size == pattern.size && !memcmp(name, pattern.text, size)) ||
           glob_matches(pattern, name, size);
}

static bool demangled_matches(struct pattern pattern, const char *name)
{
    size_t whole = strlen(name), size = size_without_parameters(name, whole);
    size_t start = qualified_start(name, size);
    /* Else "std::*" would choose every template that returns a std::string. */
    if (start && memchr(pattern.text, ' ', pattern.size) && spelling_matches(pattern, name, whole))
        return true;
    name += start;
    size -= start;
    size_t bare = size_without_suffixes(name, size);
    return spelling_matches(pattern, name, whole - start) ||
           spelling_matches(pattern, name, size) ||
           (bare < size && spelling_matches(pattern, name, bare));
}

static bool is_alias_of(struct pattern pattern, const char *name)
{
    char alias[sizeof catalog_rows->name] = {0};
    if (pattern.size >= sizeof alias)
        return false;
    memcpy(alias, pattern.text, pattern.size);
    const struct catalog_row *row = catalog_find(alias);
    return row && !strcmp(row->name, name);
}

/* The subject may be a symbol, as when it is chosen, or a name from the source, as in a report. */
static bool renaming_matches(struct pattern pattern, const char *name, size_t size)
{
    struct written_name written;
    if (function_written_name(name, size, &written))
        return glob_matches(pattern, written.text, strlen(written.text));
    return function_written_name(pattern.text, pattern.size, &written) &&
           !strcmp(written.text, name);
}

static bool names_library(struct pattern pattern)
{
    return pattern.size >= LIBRARY_PREFIX_BYTES && pattern.text[3] == ':' &&
           quantity_spells(pattern.text, LIBRARY_PREFIX_BYTES, LIBRARY_PREFIX) &&
           (pattern.size == LIBRARY_PREFIX_BYTES || pattern.text[LIBRARY_PREFIX_BYTES] != ':');
}

bool pattern_library_glob(struct pattern pattern, struct pattern *glob)
{
    if (!names_library(pattern))
        return false;
    /* A path, as copied from ldd, stands for its file name. */
    size_t start = pattern.size;
    while (start > LIBRARY_PREFIX_BYTES && pattern.text[start - 1] != '/')
        start--;
    *glob = (struct pattern){pattern.text + start, pattern.size - start};
    return true;
}

bool pattern_is_valid(struct pattern pattern)
{
    if (*pattern.text != '@')
        return pattern.size > LIBRARY_PREFIX_BYTES || !names_library(pattern);
    for (int group = 0; group < GROUP_COUNT; group++)
        if (quantity_spells(pattern.text, pattern.size, catalog_group_name(group)))
            return true;
    return false;
}

bool pattern_matches(struct pattern pattern, const struct pattern_subject *subject)
{
    if (*pattern.text == '@')
        return subject->group && quantity_spells(pattern.text, pattern.size, subject->group);
    struct pattern glob;
    if (pattern_library_glob(pattern, &glob))
        return subject->library && glob_matches(glob, subject->library, strlen(subject->library));
    size_t size = strlen(subject->name);
    return glob_matches(pattern, subject->name, size) ||
           (subject->demangled && demangled_matches(pattern, subject->demangled)) ||
           (subject->group ? is_alias_of(pattern, subject->name)
                           : renaming_matches(pattern, subject->name, size));
}

bool pattern_list_matches(const char *list, const struct pattern_subject *subject)
{
    for (struct pattern pattern; *list && pattern_next(&list, &pattern);)
        if (pattern_matches(pattern, subject))
            return true;
    return false;
}
