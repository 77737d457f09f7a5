/* What holds for any list of patterns, however it is typed. */
#include <string.h>

#include "common/settings/pattern.h"
#include "common/settings/settings.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { ROUNDS = 20000, MOST_PATTERNS = 4, LIST_BYTES = 256 };
enum { PREAD = 1, FWRITE = 2, DEFLATE = 4, METHOD = 8, NEW = 16, BY_DEFAULT = PREAD };

/* In the order of the bits above. */
static const struct pattern_subject subjects[] = {
    {"pread", NULL, "libc.so.6", "@file"},
    {"fwrite", NULL, "libc.so.6", "@stdio"},
    {"deflate", NULL, "libz.so.1", NULL},
    {"_ZN2ns1fEic", "ns::f(int, char)", "libapp.so", NULL},
    {"_Znwm", "operator new(unsigned long)", "libstdc++.so.6", NULL},
};

static const struct example {
    const char *text;
    unsigned matches;
} examples[] = {
    {"*", PREAD | FWRITE | DEFLATE | METHOD | NEW},
    {"@FILE", PREAD},
    {"@stdio", FWRITE},
    {"@net", 0},
    {"pread64", PREAD},
    {"*te", FWRITE | DEFLATE},
    {"[dp]*", PREAD | DEFLATE},
    {"lib:libc.so*", PREAD | FWRITE},
    {"LIB:/usr/lib/libz*", DEFLATE},
    {"ns::f(int, char)", METHOD},
    {"ns::f(char, int)", 0},
    {"operator new", NEW},
    {"no\\,such", 0},
};

static uint64_t state = 1;

/* Writes a list, checks that it splits as it was joined, and returns the subjects it matches. */
static unsigned make_list(struct text *list)
{
    static const char *const separators[] = {",", " ", ", ", " ,,", "\t", "\n"};
    const struct example *chosen[MOST_PATTERNS];
    unsigned count = random_below(&state, MOST_PATTERNS + 1), matches = 0;
    for (unsigned i = 0; i < count; i++) {
        chosen[i] = &examples[random_below(&state, COUNT_OF(examples))];
        matches |= chosen[i]->matches;
        text_add(list, chosen[i]->text);
        if (i + 1 < count || random_below(&state, 2))
            text_add(list, separators[random_below(&state, COUNT_OF(separators))]);
    }
    const char *rest = list->bytes;
    struct pattern pattern;
    for (unsigned i = 0; i < count; i++) {
        CHECK(pattern_next(&rest, &pattern) && pattern_is_valid(pattern));
        CHECK(pattern.size == strlen(chosen[i]->text));
        CHECK(!memcmp(pattern.text, chosen[i]->text, pattern.size));
    }
    CHECK(!pattern_next(&rest, &pattern));
    return matches;
}

static void test_selection_is_set_arithmetic(void)
{
    TEXT_LOCAL(trace, LIST_BYTES);
    TEXT_LOCAL(only, LIST_BYTES);
    TEXT_LOCAL(skip, LIST_BYTES);
    unsigned traced = make_list(&trace), kept = make_list(&only), skipped = make_list(&skip);
    unsigned expected = ((only.size ? kept : BY_DEFAULT) | traced) & ~skipped;
    struct settings settings = {.trace = trace.bytes, .only = only.bytes, .skip = skip.bytes};
    for (unsigned i = 0; i < COUNT_OF(subjects); i++)
        CHECK(settings_select(&settings, &subjects[i]) == (expected >> i & 1));
}

static void test_an_escaped_name_matches_itself_alone(void)
{
    static const char letters[] = "ab*?[]\\(), @:";
    char name[12] = "", escaped[2 * sizeof name] = "";
    size_t size = 1 + random_below(&state, sizeof name - 2);
    for (size_t i = 0; i < size; i++) {
        escaped[2 * i] = '\\';
        escaped[2 * i + 1] = name[i] = letters[random_below(&state, sizeof letters - 1)];
    }
    struct pattern_subject subject = {.name = name};
    CHECK(pattern_list_matches(escaped, &subject));
    name[random_below(&state, (uint32_t)size + 1)] = 'z';
    CHECK(!pattern_list_matches(escaped, &subject));
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        test_selection_is_set_arithmetic();
        test_an_escaped_name_matches_itself_alone();
    }
    return 0;
}
