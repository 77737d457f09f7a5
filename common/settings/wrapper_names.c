#include "common/settings/wrapper_names.h"

#include <string.h>

#include "common/base/demangle.h"
#include "common/settings/pattern.h"

enum { LONGEST_NAME = 2048 };

bool wrapper_names_match_module(const char *patterns, const char *name)
{
    struct pattern pattern, glob;
    while (pattern_next(&patterns, &pattern))
        if (pattern_library_glob(pattern, &glob) &&
            pattern_matches(pattern, &(struct pattern_subject){.name = "", .library = name}))
            return true;
    return false;
}

static bool is_word_letter(char letter)
{
    return (letter >= '0' && letter <= '9') || letter == '_' ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/* Demangling is slow. A pattern's first word, as a rule, stands in the symbol as it is. */
static bool may_match(struct pattern pattern, const char *symbol)
{
    const char *word = pattern.text, *end = word + pattern.size, *after;
    while (word < end && *word == '*')
        word++;
    for (after = word; after < end && is_word_letter(*after);)
        after++;
    size_t size = (size_t)(after - word);
    if (!size || (after < end && *after == ' ') || !strncmp(word, "operator", 8))
        return true;
    for (; (symbol = strchr(symbol, *word)); symbol++)
        if (!strncmp(symbol, word, size))
            return true;
    return false;
}

static bool matches(struct pattern pattern, const char *symbol)
{
    TEXT_LOCAL(name, LONGEST_NAME);
    TEXT_LOCAL(readable, LONGEST_NAME);
    text_append(&name, symbol, demangle_stem_bytes(symbol));
    struct pattern_subject subject = {.name = name.bytes};
    if (demangle(name.bytes, DEMANGLE_FULL, &readable))
        subject.demangled = readable.bytes;
    if (pattern_matches(pattern, &subject))
        return true;
    /* The short form is the one that a site has. */
    readable.size = 0;
    return subject.demangled && demangle(name.bytes, DEMANGLE_SHORT, &readable) &&
           pattern_matches(pattern, &subject);
}

bool wrapper_names_match_symbol(const char *patterns, const char *symbol)
{
    struct pattern pattern, glob;
    while (pattern_next(&patterns, &pattern))
        if (!pattern_library_glob(pattern, &glob) && may_match(pattern, symbol) &&
            matches(pattern, symbol))
            return true;
    return false;
}
