/* A profile cannot tell a wrapper from a hot loop, as each is one site. But a wrapper is named
 * after what it wraps. */
#include "common/screen/wrapper_hint.h"

#include <ctype.h>
#include <string.h>

#include "common/format/library_code.h"
#include "common/query/figures.h"
#include "common/screen/grid.h"

enum { LEAST_CALLS = 100, LEAST_UNASKED_CALLS = 10000, OTHERS_DIVISOR = 4 };

enum { LONGEST_NAME = 1024, WIDEST_LINE = 100 };

/* "write" for xwrite, safe_write and File::Write, but not for "overwrite". */
static bool ends_in_word(const char *name, const char *word)
{
    size_t size = strlen(name), word_size = strlen(word);
    if (size < word_size || strcasecmp(name + size - word_size, word) != 0)
        return false;
    const char *start = name + size - word_size;
    return start - name <= 1 || isupper((unsigned char)*start) ||
           !isalpha((unsigned char)start[-1]);
}

/* "Pool<*>::get" for Pool<int>::get. Rust's <T as Trait>::f and operator< stay as they are. */
static void add_glob(struct text *text, const char *name)
{
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (!depth && (*name == '<' || !strncmp(at, "operator", strlen("operator")))) {
            text_add(text, at);
            return;
        }
        depth -= depth && *at == '>';
        if (!depth)
            text_append(text, at, 1);
        if (*at == '<' && !depth++)
            text_add(text, "*");
    }
}

static bool is_named_after(const char *name, const struct function *function)
{
    /* Nearly every container has an allocator among its template arguments. */
    TEXT_LOCAL(glob, LONGEST_NAME);
    add_glob(&glob, name);
    const char *site = glob.bytes;
    /* The standard library is looked through already, so nothing of the user's is behind it. */
    if (library_code_is_name(name))
        return false;
    if (function_is_in(function, "@memory") && strcasestr(site, "alloc"))
        return !strcasestr(site, "allocat") || strstr(site, "::");
    /* Whoever unlocks has locked, and that is the call to ask about. */
    if (strstr(function->name, "unlock"))
        return false;
    const char *last_word = strrchr(function->name, '_');
    return ends_in_word(site, last_word ? last_word + 1 : function->name);
}

static struct named_site_calls *sum_of(struct map *sums, struct report *report,
                                       const struct function *function)
{
    struct named_site_calls key = {function, NULL, 0};
    return map_get(sums, report->pool, &key, offsetof(struct named_site_calls, calls), sizeof key);
}

static void print(const struct named_site_calls *wrapper, uint64_t all_calls, struct text *out)
{
    TEXT_LOCAL(glob, LONGEST_NAME);
    add_glob(&glob, wrapper->site);
    const char *function = wrapper->function->name, *site = glob.bytes;
    TEXT_LOCAL(pattern, LONGEST_NAME);
    /* A name such as trymalloc_internal is the innermost of a family. */
    if (strstr(site, function) && strcmp(site + strlen(site) - strlen(function), function) != 0)
        text_format(&pattern, "'*%s*'", function);
    else
        text_format(&pattern, strpbrk(site, " <>(){}*&$") ? "'%s'" : "%s", site);
    TEXT_LOCAL(reason, 2 * LONGEST_NAME);
    TEXT_LOCAL(remedy, 2 * LONGEST_NAME);
    text_format(&reason, "%s makes %s of the calls of %s.", site, SHARE(wrapper->calls, all_calls),
                function);
    text_format(&remedy, "To see its callers: cprof run --through %s", pattern.bytes);
    if (reason.size + remedy.size < least_of(grid_screen_width() ?: WIDEST_LINE, WIDEST_LINE)) {
        grid_line(out, "%s %s", reason.bytes, remedy.bytes);
    } else {
        grid_line(out, "%s", reason.bytes);
        grid_line(out, "%s", remedy.bytes);
    }
}

static bool is_nearly_all(uint64_t calls, uint64_t all_calls)
{
    return calls >= all_calls - all_calls / OTHERS_DIVISOR;
}

void wrapper_hint_advise(struct report *report, struct text *out)
{
    struct named_site_calls best = {.calls = LEAST_UNASKED_CALLS};
    uint64_t all_calls = 0;
    LIST_EACH (const struct site_calls, one, &report->site_calls.entries) {
        if (one->calls < best.calls)
            continue;
        const struct row *all =
            table_lookup(&report->functions, &(struct row_key){.function = one->function});
        if (!all || !is_nearly_all(one->calls, all->counts.calls))
            continue;
        const char *name = names_resolve(&report->names, one->site)->name;
        if (name && is_named_after(name, one->function)) {
            best = (struct named_site_calls){one->function, name, one->calls};
            all_calls = all->counts.calls;
        }
    }
    if (best.site)
        print(&best, all_calls, out);
}

void wrapper_hint_print(struct report *report, struct text *out)
{
    struct map sums = {0};
    LIST_EACH (const struct named_site_calls, sum, &report->named_site_calls.entries)
        sum_of(&sums, report, sum->function)->calls += sum->calls;
    const struct named_site_calls *best = NULL;
    LIST_EACH (const struct named_site_calls, sum, &report->named_site_calls.entries) {
        uint64_t all_calls = sum_of(&sums, report, sum->function)->calls;
        if (!function_is_annotation(sum->function) && sum->calls >= LEAST_CALLS &&
            (!best || sum->calls > best->calls) && is_nearly_all(sum->calls, all_calls) &&
            is_named_after(sum->site, sum->function))
            best = sum;
    }
    if (best)
        print(best, sum_of(&sums, report, best->function)->calls, out);
}
