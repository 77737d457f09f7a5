#include "preload/hook/unmatched.h"

#include <limits.h>
#include <string.h>

#include "common/format/catalog.h"
#include "common/format/function_rule.h"
#include "common/query/symbol_table.h"
#include "common/settings/nearest.h"
#include "preload/hook/inside/advice.h"
#include "preload/hook/modules/module.h"
#include "preload/hook/selection.h"
#include "preload/profile/gap.h"
#include "preload/sys/arena.h"

struct search {
    struct pattern pattern;
    struct nearest nearest;
    bool imports;                  /* which symbols this pass looks at */
    bool demangles;                /* even for a pattern with no scope in it */
    const struct module *uncalled; /* it has a match, but no other module refers to that */
};

/* What is traced is known without a search of the modules, so this needs no clean exit. */
static void note_skipped(struct pattern pattern)
{
    struct nearest nearest;
    nearest_init(&nearest, pattern);
    for (const struct catalog_row *row = catalog_rows; row < catalog_rows + CATALOG_COUNT; row++)
        if (row->group != GROUP_NONE)
            nearest_offer(&nearest, row->name);
    TEXT_LOCAL(detail, 512);
    text_add(&detail, "it skips nothing that would be traced");
    text_add(&detail, nearest.count ? "; " : "");
    nearest_describe(&nearest, &detail);
    gap_note(GAP_UNMATCHED_PATTERN, pattern.text, detail.bytes);
}

void unmatched_note(void)
{
    for (size_t i = 0; i < selection.unmatched_count; i++) {
        if (selection.unmatched[i].skips)
            note_skipped(selection.unmatched[i].pattern);
        else
            gap_note(GAP_UNMATCHED_PATTERN, selection.unmatched[i].pattern.text, NULL);
    }
}

/* Returns whether it matches. */
static bool offer_symbol(struct search *search, const char *symbol)
{
    struct pattern_subject subject = {.name = symbol};
    if (search->demangles || strchr(search->pattern.text, ':'))
        subject.demangled = selection_demangle(
            subject.name, strchr(search->pattern.text, '(') ? DEMANGLE_FULL : DEMANGLE_SHORT);
    if (pattern_matches(search->pattern, &subject))
        return true;
    nearest_offer(&search->nearest, subject.demangled ?: subject.name);
    return false;
}

static void offer_function(struct search *search, const struct module *module,
                           const ElfW(Sym) * symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if ((symbol->st_shndx == SHN_UNDEF) == search->imports &&
        (type == STT_FUNC || type == STT_GNU_IFUNC) &&
        offer_symbol(search, module->symbols.strings + symbol->st_name))
        search->uncalled = search->imports ? NULL : module;
}

/* A clone's suffix starts with a dot. Rust's symbols have other dots, but those come with a $. */
static bool offer_own_function(char *symbol, void *search)
{
    if (!strchr(symbol, '$'))
        symbol[strcspn(symbol, ".")] = '\0';
    return offer_symbol(search, symbol);
}

/* What a module does not export is named in its file alone. */
static void offer_own_functions(struct search *search)
{
    char *path = search->nearest.of_libraries ? NULL : arena_claim(PATH_MAX);
    for (const struct module *module = modules; path && module && !search->uncalled;
         module = module->next) {
        if (module == module_self || !module_is_loaded(module) ||
            library_keeps_its_calls(module->name))
            continue;
        search->demangles = module == modules;
        module_path(module, &(struct text){.bytes = path, .capacity = PATH_MAX});
        if (symbol_table_any_function(path, offer_own_function, search))
            search->uncalled = module;
    }
}

static void describe_uncalled(const struct search *search, struct text *detail)
{
    text_format(detail, "defined in %s, but no other module calls it", search->uncalled->name);
    if (!library_keeps_its_calls(search->uncalled->name))
        advice_add_command(detail, search->pattern.text);
}

static void offer_module(struct search *search, const struct module *module)
{
    if (!search->nearest.of_libraries) {
        for (size_t i = elf_symbol_count(&module->symbols); i-- && !search->uncalled;)
            offer_function(search, module, &module->symbols.table[i]);
    } else if (pattern_matches(search->pattern,
                               &(struct pattern_subject){.library = module->name})) {
        search->uncalled = module;
    } else {
        nearest_offer(&search->nearest, module->name);
    }
}

/* People leave off the "@" of a group and the "lib:" of a library. */
static void suggest_prefix(struct pattern pattern, struct text *detail)
{
    for (enum catalog_group group = 0; group < GROUP_COUNT; group++)
        if (!strcmp(catalog_group_name(group) + 1, pattern.text))
            text_format(detail, "for the group, write @%s", pattern.text);
    for (const struct module *module = modules->next; module && !detail->size;
         module = module->next)
        if (module_is_loaded(module) && !strncmp(module->name, "lib", 3) &&
            pattern_matches(pattern, &(struct pattern_subject){.name = module->name}))
            text_format(detail, "for the library, write lib:%s", module->name);
}

static void explain(struct pattern pattern)
{
    struct search search = {.pattern = pattern};
    nearest_init(&search.nearest, pattern);
    /* Among equally near names the first is kept, and one that is called is the likelier. */
    for (int pass = 0; pass < 2; pass++) {
        search.imports = !pass;
        for (const struct module *module = modules; module; module = module->next)
            if (module != module_self && module_is_loaded(module))
                offer_module(&search, module);
    }
    if (!search.uncalled)
        offer_own_functions(&search);
    TEXT_LOCAL(detail, 512);
    if (search.uncalled)
        describe_uncalled(&search, &detail);
    else
        suggest_prefix(pattern, &detail);
    if (!detail.size)
        nearest_describe(&search.nearest, &detail);
    if (detail.size)
        gap_note(GAP_UNMATCHED_PATTERN, pattern.text, detail.bytes);
}

void unmatched_explain(void)
{
    /* Each costs a pass over all symbols, at the end of every process. */
    enum { MOST_EXPLAINED = 8 };
    for (size_t i = 0; i < selection.unmatched_count && i < MOST_EXPLAINED; i++)
        if (!selection.unmatched[i].skips)
            explain(selection.unmatched[i].pattern);
}
