#include "preload/hook/unmatched.h"

#include <string.h>

#include "common/format/catalog.h"
#include "common/settings/nearest.h"
#include "preload/hook/modules/module.h"
#include "preload/hook/selection.h"
#include "preload/profile/gap.h"

struct search {
    struct pattern pattern;
    struct nearest nearest;
    bool imports;                  /* which symbols this pass looks at */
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

static void offer_function(struct search *search, const struct module *module,
                           const ElfW(Sym) * symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if ((symbol->st_shndx == SHN_UNDEF) != search->imports ||
        (type != STT_FUNC && type != STT_GNU_IFUNC))
        return;
    struct pattern_subject subject = {.name = module->symbols.strings + symbol->st_name};
    if (strchr(search->pattern.text, ':'))
        subject.demangled = selection_demangle(
            subject.name, strchr(search->pattern.text, '(') ? DEMANGLE_FULL : DEMANGLE_SHORT);
    if (pattern_matches(search->pattern, &subject))
        search->uncalled = search->imports ? NULL : module;
    else
        nearest_offer(&search->nearest, subject.demangled ?: subject.name);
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
    TEXT_LOCAL(detail, 512);
    if (search.uncalled)
        text_format(&detail, "defined in %s, but no other module calls it", search.uncalled->name);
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
