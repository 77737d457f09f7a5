#include "preload/hook/selection.h"

#include <string.h>

#include "common/format/catalog.h"
#include "preload/arch/arch.h"
#include "preload/profile/gap.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/arena.h"
#include "preload/sys/signals.h"

struct selection selection;

/* The demanglers need more stack than a thread that calls dlopen may have. */
static struct demangler {
    char stack[512 * 1024];
    const char *symbol;
    enum demangle_form form;
    bool busy, done;
    char name[4000];
} * demangler;

static void run_demangler(void *unused)
{
    (void)unused;
    struct text out = {.bytes = demangler->name, .capacity = sizeof demangler->name};
    demangler->done = demangle(demangler->symbol, demangler->form, &out);
}

const char *selection_demangle(const char *name, enum demangle_form form)
{
    /* Only a process that ends in the middle of another thread's dlopen finds it busy. The
     * exchange pairs with the release below. */
    if (!demangler || name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') ||
        __atomic_exchange_n(&demangler->busy, true, __ATOMIC_ACQUIRE))
        return NULL;
    /* A collector's signal handler would take our stack for the thread's. */
    uint64_t mask = signals_block(SIGNALS_ALL);
    demangler->symbol = name;
    demangler->form = form;
    arch_call_on_stack(run_demangler, NULL, demangler->stack + sizeof demangler->stack);
    signals_restore(mask);
    bool done = demangler->done;
    /* Pairs with the exchange above. */
    __atomic_store_n(&demangler->busy, false, __ATOMIC_RELEASE);
    return done ? demangler->name : NULL;
}

static void close_matched(const struct pattern_subject *subject)
{
    for (size_t i = selection.unmatched_count; i--;)
        if (pattern_matches(selection.unmatched[i].pattern, subject)) {
            gap_close(GAP_UNMATCHED_PATTERN, selection.unmatched[i].pattern.text);
            selection.unmatched[i] = selection.unmatched[--selection.unmatched_count];
        }
}

static bool is_catalog_name(const char *name)
{
    const struct catalog_row *row = catalog_find(name);
    return row && row->group != GROUP_NONE;
}

static bool matches_catalog(struct pattern pattern)
{
    for (const struct catalog_row *row = catalog_rows; row < catalog_rows + CATALOG_COUNT; row++) {
        struct pattern_subject subject = {
            .name = row->name, .library = "libc.so.6", .group = catalog_group_name(row->group)};
        if (subject.group && pattern_matches(pattern, &subject))
            return true;
    }
    return false;
}

static void read_list(const char *list, bool chooses)
{
    for (struct pattern pattern, glob; pattern_next(&list, &pattern);) {
        /* A copy ends in a NUL, as a gap's subject must. */
        if (*pattern.text == '@' || !(pattern.text = arena_copy(pattern.text, pattern.size)) ||
            is_catalog_name(pattern.text))
            continue;
        bool by_library = pattern_library_glob(pattern, &glob);
        selection.demangles |= !by_library;
        selection.wide |= chooses;
        selection.by_library |= chooses && by_library;
        /* Any library may define a catalog function, as jemalloc does. */
        bool may_skip = !chooses && (by_library || !strncmp(pattern.text, "operator", 8));
        if (selection.unmatched && !may_skip && !matches_catalog(pattern))
            selection.unmatched[selection.unmatched_count++] =
                (struct unmatched_pattern){pattern, .skips = !chooses};
    }
}

void selection_start(void)
{
    const struct settings *settings = &run_settings;
    size_t most =
        (strlen(settings->trace) + strlen(settings->only) + strlen(settings->skip) + 3) / 2;
    if (*settings->trace || *settings->only || *settings->skip)
        selection.unmatched = arena_claim(most * sizeof *selection.unmatched);
    selection.wide = *settings->inside;
    read_list(settings->trace, true);
    read_list(settings->only, true);
    read_list(settings->skip, false);
    if (selection.demangles || selection.wide)
        demangler = arena_map(sizeof *demangler);
}

static bool is_named(const struct pattern_subject *subject)
{
    return pattern_list_matches(run_settings.trace, subject) ||
           pattern_list_matches(run_settings.only, subject);
}

bool selection_may_include(const char *name)
{
    struct pattern_subject subject = {.name = name};
    return selection.by_library || is_named(&subject) ||
           ((subject.demangled = selection_demangle(name, DEMANGLE_FULL)) && is_named(&subject));
}

bool selection_includes(const char *name, const char *library, const char *group)
{
    struct pattern_subject subject = {.name = name, .library = library, .group = group};
    /* Demangling is the slow part, and under '*' it would change nothing. */
    if (!selection.unmatched_count && !*run_settings.skip &&
        settings_select(&run_settings, &subject))
        return true;
    if (selection.demangles)
        subject.demangled = selection_demangle(name, DEMANGLE_FULL);
    close_matched(&subject);
    return settings_select(&run_settings, &subject);
}

bool selection_is_requested(const char *name, const char *library)
{
    const struct catalog_row *row = catalog_find(name);
    struct pattern_subject subject = {
        .name = name,
        .library = library,
        .group = row ? catalog_group_name(row->group) : NULL,
        .demangled = selection.demangles ? selection_demangle(name, DEMANGLE_FULL) : NULL};
    return is_named(&subject) || (run_settings.heap && (!row || row->group == GROUP_MEMORY));
}
