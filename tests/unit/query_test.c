/* The containers, the group-by engine and the figures, against plain arithmetic. */
#include <string.h>

#include "common/base/demangle.h"
#include "common/format/histogram.h"
#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "tests/unit/check.h"

static _Alignas(8) char memory[32 << 20];
static size_t memory_used, memory_limit = sizeof memory;

static void *grow(struct pool *pool, size_t size)
{
    (void)pool;
    if (size > memory_limit - memory_used)
        return NULL;
    memory_used += size;
    return memory + memory_used - size;
}

static struct pool pool = {.grow = grow};

static bool has_lower_tens(const void *a, const void *b, const void *context)
{
    (void)context;
    return *(const uint64_t *)a % 10 < *(const uint64_t *)b % 10;
}

static void test_map_and_stable_sort(void)
{
    struct map map = {0};
    for (uint64_t round = 0; round < 2; round++)
        for (uint64_t key = 0; key < 5000; key++)
            CHECK(((uint64_t *)map_get(&map, &pool, &key, sizeof key, 2 * sizeof key))[1]++ ==
                  round);
    CHECK(!map_find(&map, &(uint64_t){5000}, sizeof(uint64_t)));
    list_sort(&map.entries, &pool, has_lower_tens, NULL);
    CHECK(map.entries.count == 5000);
    for (uint64_t i = 0; i < 5000; i++)
        CHECK(*(uint64_t *)map.entries.items[i] == i % 500 * 10 + i / 500);
}

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Durations pass through the profile's buckets, at a rate of their own as in a merge. */
static void test_percentiles_are_within_five_percent(void)
{
    enum { CALLS = 1000 };
    srandom(1);
    for (int round = 0; round < 50; round++) {
        struct row row = {0};
        uint64_t ns[CALLS];
        for (size_t i = 0; i < CALLS; i++) {
            uint64_t ticks = 100 + ((uint64_t)random() >> random() % 31), rate = 250 + i % 7 * 100;
            ns[i] = ticks * rate / 1000;
            counts_add(&row.counts, &(struct counts){.timed = 1, .min_ns = ns[i], .max_ns = ns[i]});
            row_add_bin(&row, &pool, histogram_middle(histogram_bucket(ticks)) * rate / 1000, 1);
        }
        qsort(ns, CALLS, sizeof *ns, compare);
        CHECK(row.counts.min_ns == ns[0] && row.counts.max_ns == ns[CALLS - 1]);
        for (unsigned permille = 10; permille <= 1000; permille += 10) {
            uint64_t truth = ns[permille - 1], found = row_percentile(&row, permille);
            CHECK((found > truth ? found - truth : truth - found) <= truth / 20 + 1);
        }
    }
}

static void test_recursion_counts_once(void)
{
    struct function walk = {0};
    struct row_key outer = {.function = &walk, .rank = -1}, inner = outer;
    inner.parent = &walk;
    struct table flat = {0}, by_parent = {.by = BY_PARENT};
    struct table *tables[] = {&flat, &by_parent};
    struct row *rows[2];
    for (size_t i = 0; i < 2; i++) {
        table_add(tables[i], &pool, &outer, &(struct counts){1, .total_ns = 10, .self_ns = 3},
                  false);
        rows[i] = table_add(tables[i], &pool, &inner,
                            &(struct counts){1, .total_ns = 7, .self_ns = 7}, true);
    }
    CHECK(rows[0]->counts.calls == 2 && rows[0]->counts.total_ns == 10 &&
          rows[0]->counts.self_ns == 10);
    CHECK(rows[1]->counts.calls == 1 && rows[1]->counts.total_ns == 7);
}

static void test_figures(void)
{
    CHECK(!strcmp(COUNT(0), "0") && !strcmp(COUNT(1000005), "1,000,005"));
    CHECK(!strcmp(COUNT(UINT64_MAX), "18,446,744,073,709,551,615"));
    CHECK(!strcmp(BYTES(999), "999B") && !strcmp(BYTES(81920), "81.9kB"));
    CHECK(!strcmp(BYTES(999600), "1.0MB") && !strcmp(BYTES(UINT64_MAX), "18.4EB"));
    CHECK(!strcmp(BYTES(555460), "555kB") && !strcmp(SHARE(55460, 100000), "55%"));
    CHECK(!strcmp(SHARE(1, 3), "33%") && !strcmp(SHARE(4, 1000), "0.4%"));
    CHECK(!strcmp(SHARE(0, 0), "0.0%") && !strcmp(SHARE(UINT64_MAX / 2, UINT64_MAX), "50%"));
}

static bool demangles_to(const char *symbol, enum demangle_form form, const char *expected)
{
    TEXT_LOCAL(name, 128);
    return demangle(symbol, form, &name) ? !strcmp(name.bytes, expected) : !*expected && !name.size;
}

static void test_demangling(void)
{
    CHECK(demangles_to("_ZN2ns5parseEPKc", DEMANGLE_FULL, "ns::parse(char const*)"));
    CHECK(demangles_to("_ZN2ns5parseEPKc", DEMANGLE_SHORT, "ns::parse"));
    CHECK(demangles_to("_ZN4shop4cart3add17h0123456789abcdefE", DEMANGLE_FULL, "shop::cart::add"));
    CHECK(demangles_to("_RNvNtCs1234_4shop4cart3add", DEMANGLE_FULL, "shop::cart::add"));
    CHECK(demangles_to("read", DEMANGLE_FULL, "") && demangles_to("_Zzz", DEMANGLE_FULL, ""));
    TEXT_LOCAL(name, 8);
    CHECK(demangle("_ZN2ns5parseEPKc", DEMANGLE_FULL, &name) && !strcmp(name.bytes, "ns::par"));
}

static void test_long_names_are_abridged(void)
{
    struct names names = {.pool = &pool};
    struct function function = {.symbol = "_ZNSt6vectorIiSaIiEE9push_backERKi"};
    function.name = names_demangled(&names, function.symbol, DEMANGLE_FULL);
    TEXT_LOCAL(text, 256);
    for (size_t room = 60; room; room -= 20) {
        phrase_function(&text, &names, &function, room - 5);
        text_add(&text, ";");
    }
    CHECK(!strcmp(text.bytes, "std::vector<int, std::allocator<int> >::push_back;"
                              "std::vector<>::push_back;std::vector<>::push_back;"));
    text.size = 0;
    phrase_site(&text, "std::map<int, int, std::less<int>, std::allocator<int> >::insert");
    CHECK(!strcmp(text.bytes, "std::map<>::insert"));
}

static void test_running_out_of_memory_keeps_what_is_there(void)
{
    struct pool small = {.grow = grow};
    struct map map = {0};
    memory_limit = memory_used + 20000;
    uint64_t key = 0;
    while (map_get(&map, &small, &key, sizeof key, sizeof key))
        key++;
    CHECK(small.exhausted && key && map.entries.count == key);
    while (key--)
        CHECK(map_get(&map, &small, &key, sizeof key, sizeof key));
}

static void test_digits(void)
{
    for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
        for (uint64_t step = 0; step < 2000; step++) {
            uint64_t near[] = {power - step, power + step, power / 7 * step + step};
            for (size_t j = 0; j < sizeof near / sizeof *near; j++) {
                char found[TEXT_MOST_DIGITS + 1], expected[sizeof found];
                *text_put_digits(found, near[j]) = '\0';
                snprintf(expected, sizeof expected, "%lu", near[j]);
                CHECK(!strcmp(found, expected));
            }
        }
    }
}

int main(void)
{
    test_map_and_stable_sort();
    test_percentiles_are_within_five_percent();
    test_recursion_counts_once();
    test_figures();
    test_digits();
    test_demangling();
    test_long_names_are_abridged();
    test_running_out_of_memory_keeps_what_is_there();
    return 0;
}
