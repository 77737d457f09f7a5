#include "common/settings/pattern.h"

#include <fnmatch.h>
#include <string.h>

#include "common/settings/settings.h"
#include "tests/unit/check.h"

static const struct pattern_subject pread_call = {"pread", NULL, "libc.so.6", "@file"};
static const struct pattern_subject fwrite_call = {"fwrite", NULL, "libc.so.6", "@stdio"};
static const struct pattern_subject deflate_call = {"deflate", NULL, "libz.so.1", NULL};

static bool splits_into(const char *list, const char *joined)
{
    TEXT_LOCAL(found, 256);
    for (struct pattern pattern; pattern_next(&list, &pattern);)
        text_format(&found, "%.*s|", (int)pattern.size, pattern.text);
    return !strcmp(found.bytes, joined);
}

static void test_splitting(void)
{
    CHECK(splits_into("", ""));
    CHECK(splits_into(" ,a,, b\tc\n,", "a|b|c|"));
    CHECK(splits_into("f(int, char),g", "f(int, char)|g|"));
    CHECK(splits_into("operator new[] operator delete operator x",
                      "operator new[]|operator delete|operator|x|"));
    CHECK(splits_into("f(*,g h", "f(*|g|h|"));
    CHECK(splits_into("operator\\ new x\\", "operator\\ new|x\\|"));
}

static bool demangled(const char *list, const char *name)
{
    return pattern_list_matches(list, &(struct pattern_subject){.name = "_Z", .demangled = name});
}

static void test_demangled_names(void)
{
    CHECK(demangled("ns::f", "ns::f(int, char)"));
    CHECK(demangled("ns::f(int, char)", "ns::f(int, char)"));
    CHECK(!demangled("ns::f(long)", "ns::f(int)"));
    CHECK(!demangled("ns::f", "ns::find(int)"));
    CHECK(demangled("*::size", "std::vector<int>::size() const"));
    CHECK(demangled("apply", "apply(void (*)(int), int)"));
    CHECK(demangled("F::operator()", "F::operator()(int)"));
    CHECK(demangled("V::operator[]", "V::operator[](unsigned long)"));
    CHECK(demangled("operator?new[]", "operator new[](unsigned long)"));
    CHECK(demangled("name", "name[abi:cxx11](int)"));
    CHECK(demangled("name[abi:cxx11](int)", "name[abi:cxx11](int)"));
    CHECK(demangled("lib::open", "lib::open()"));
    CHECK(demangled("core::fmt::*", "core::fmt::write"));
}

static void test_templates(void)
{
    static const char sum[] = "std::pair<int, long> ns::sum<int, long>(int, long)";
    CHECK(demangled("ns::*", sum) && demangled("ns::sum", sum) && demangled("ns::sum<*>", sum));
    CHECK(!demangled("std::*", sum) && !demangled("ns::su", sum) && !demangled("long*", sum));
    CHECK(demangled("ns::one<int>(int)", "int ns::one<int>(int)"));
    CHECK(demangled("int\\ ns::one<int>(int)", "int ns::one<int>(int)"));
    CHECK(demangled("ns::text", "std::string ns::text[abi:cxx11]<int>(int)"));
    CHECK(demangled("ns::f", "decltype ({parm#1}->x) ns::f<A*>(A*)"));
    CHECK(demangled("ns::f", "operators::T ns::f<int>(int)"));
    CHECK(
        demangled("std::operator<<", "std::ostream& std::operator<< <char>(std::ostream&, char)"));
    CHECK(demangled("V<int>::operator->", "V<int>::operator->()"));
    CHECK(!demangled("V", "V<int>::operator->()") && !demangled("bool", "V::operator bool()"));
    CHECK(demangled("ns::A::*", "non-virtual thunk to ns::A::f(int)"));
    CHECK(demangled("operator new", "operator new(unsigned long)"));
    CHECK(demangled("*Debug>::fmt", "<str as core::fmt::Debug>::fmt"));
}

static bool selects(const char *trace, const char *only, const char *skip,
                    const struct pattern_subject *subject)
{
    return settings_select(&(struct settings){.trace = trace, .only = only, .skip = skip}, subject);
}

static void test_selection(void)
{
    CHECK(selects("", "", "", &pread_call));
    CHECK(!selects("", "", "", &fwrite_call) && !selects("", "", "", &deflate_call));
    CHECK(selects("@STDIO", "", "", &fwrite_call) && selects("@stdio", "", "", &pread_call));
    CHECK(selects("lib:libz.so*", "", "", &deflate_call));
    CHECK(selects("lib:/usr/lib/libz.so*", "", "", &deflate_call));
    CHECK(!selects("lib:libz", "", "", &deflate_call));
    CHECK(!selects("", "@memory", "", &pread_call));
    CHECK(selects("pread", "@memory", "", &pread_call));
    CHECK(!selects("pread", "pread", "@file", &pread_call));
    CHECK(selects("", "pread64", "", &pread_call) && !selects("", "pwrite64", "", &pread_call));
    CHECK(selects("", "", "__*", &pread_call));
}

static void append_random(struct text *text, const char *const *pieces, int kinds, int most)
{
    for (int count = rand() % (most + 1); count; count--)
        text_add(text, pieces[rand() % kinds]);
}

static void test_globs_agree_with_fnmatch(void)
{
    static const char *const pieces[] = {"a", "b",    "c",    "*",     "]",    "-",    "*",
                                         "?", "[ab]", "[!a]", "[a-c]", "[]a]", "[a-]", "\\*"};
    int matches = 0;
    srand(1);
    for (int round = 0; round < 200000; round++) {
        TEXT_LOCAL(glob, 64);
        TEXT_LOCAL(name, 16);
        append_random(&glob, pieces, sizeof pieces / sizeof *pieces, 5);
        append_random(&name, pieces, 6, 6);
        bool expected = glob.size && !fnmatch(glob.bytes, name.bytes, 0);
        CHECK(pattern_list_matches(glob.bytes, &(struct pattern_subject){.name = name.bytes}) ==
              expected);
        matches += expected;
    }
    CHECK(matches > 1000);
}

/* A matcher that goes back to every star would never finish this. */
static void test_many_stars(void)
{
    char name[201] = "";
    memset(name, 'a', sizeof name - 1);
    CHECK(!pattern_list_matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b",
                                &(struct pattern_subject){.name = name}));
}

int main(void)
{
    test_splitting();
    test_demangled_names();
    test_templates();
    test_selection();
    test_globs_agree_with_fnmatch();
    test_many_stars();
    return 0;
}
