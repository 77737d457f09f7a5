#include "preload/hook/late/late_wrappers.h"

#include <string.h>

#include "common/format/catalog.h"
#include "preload/hook/selection.h"

bool late_wrapper_exists(const char *name)
{
    /* These tell of new modules. */
    static const char loaders[][8] = {"dlopen", "dlmopen", "dlsym", "dlvsym"};
    /* C++ names are many and long, and none has a wrapper. */
    if ((name[0] == '_' && name[1] == 'Z') || !scope_own(module_self, name, NULL).module)
        return false;
    for (size_t i = 0; i < sizeof loaders / sizeof *loaders; i++)
        if (!strcmp(name, loaders[i]))
            return true;
    return catalog_find(name);
}

void late_wrapper_note_gap(const struct reference *reference, const char *why)
{
    const struct catalog_row *row = catalog_find(reference->name);
    if (row && row->group != GROUP_NONE &&
        selection_includes(row->name, reference->definition.module->name,
                           catalog_group_name(row->group)))
        function_note_gap(reference, why);
}

/* Where a wrapper would pass the call on, as elf_find_next() has it. That reads each module's
 * tables afresh, which for every slot would add a quarter to the program's pause. */
static const struct module *first_definer(const struct reference *reference)
{
    uint32_t hash = elf_gnu_hash(reference->name);
    for (const struct module *module = modules; module; module = module->next) {
        if (elf_lookup(&module->symbols, reference->name, hash, reference->version))
            return module;
        if (!strcmp(module->name, "libc.so.6"))
            break;
    }
    return NULL;
}

void *late_wrapper_for(const struct reference *reference)
{
    struct definition wrapper = scope_own(module_self, reference->name, reference->version);
    return wrapper.module && first_definer(reference) == reference->definition.module
               ? elf_address(&module_self->symbols, wrapper.symbol)
               : NULL;
}
