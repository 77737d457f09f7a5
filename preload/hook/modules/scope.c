#include "preload/hook/modules/scope.h"
#include "common/base/text.h"

#include <string.h>

struct search {
    const char *name, *version;
    uint32_t hash;
    struct definition found;
};

/* The root whose dependencies are chained by next_in_scope. */
static struct module *chained;

static struct search search_for(const char *name, const char *version)
{
    return (struct search){.name = name, .version = version, .hash = elf_gnu_hash(name)};
}

static bool look_in(struct search *search, struct module *module)
{
    const ElfW(Sym) *symbol =
        elf_lookup(&module->symbols, search->name, search->hash, search->version);
    if (symbol)
        search->found = (struct definition){module, symbol};
    return symbol;
}

static struct module *find_needed(const char *needed)
{
    const char *name = text_basename(needed);
    for (struct module *module = modules; module; module = module->next)
        if (!strcmp(module->name, name))
            return module;
    for (struct module *module = modules; module; module = module->next) {
        const ElfW(Dyn) *soname = module_entry(module, DT_SONAME);
        if (soname && !strcmp(module->symbols.strings + soname->d_un.d_val, needed))
            return module;
    }
    return NULL;
}

/* What a dlopen of `root` puts in scope, breadth first. */
static struct module *local_scope(struct module *root)
{
    if (!root || root == chained)
        return root;
    for (struct module *module = modules; module; module = module->next)
        module->next_in_scope = NULL;
    for (struct module *module = root, *last = root; module; module = module->next_in_scope)
        for (const ElfW(Dyn) *entry = module->map->l_ld; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag != DT_NEEDED)
                continue;
            struct module *needed = find_needed(module->symbols.strings + entry->d_un.d_val);
            if (needed && needed != last && !needed->next_in_scope)
                last = last->next_in_scope = needed;
        }
    return chained = root;
}

static bool look_locally(struct search *search, struct module *from)
{
    while (from && !look_in(search, from))
        from = from->next_in_scope;
    return from;
}

static bool look_globally(struct search *search, struct module *from)
{
    while (from && !((!from->root || from->global) && look_in(search, from)))
        from = from->next;
    return from;
}

struct definition scope_own(struct module *module, const char *name, const char *version)
{
    struct search search = search_for(name, version);
    if (module)
        look_in(&search, module);
    return search.found;
}

struct definition scope_default(struct module *caller, const char *name, const char *version)
{
    struct search search = search_for(name, version);
    if (!(caller->deep && look_locally(&search, local_scope(caller->root))) &&
        !look_globally(&search, modules))
        look_locally(&search, local_scope(caller->root));
    return search.found;
}

struct definition scope_next(struct module *caller, const char *name, const char *version)
{
    struct search search = search_for(name, version);
    if (local_scope(caller->root))
        look_locally(&search, caller->next_in_scope);
    else
        look_globally(&search, caller->next);
    return search.found;
}

struct definition scope_any(const char *name, const char *version)
{
    struct search search = search_for(name, version);
    for (struct module *module = modules; module && !look_in(&search, module);)
        module = module->next;
    return search.found;
}

void scope_reset(void)
{
    chained = NULL;
}
