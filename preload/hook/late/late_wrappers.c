#include "preload/hook/late/late_wrappers.h"

#include <string.h>

#include "common/format/catalog.h"
#include "preload/hook/selection.h"

bool late_wrapper_exists(const char *name)
{
    /* These tell of new modules. */
    static const char loaders[][8] = {"dlopen", "dlmopen", "dlsym", "dlvsym"};
    if (!scope_own(module_self, name, NULL).module)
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

void *late_wrapper_for(const struct reference *reference)
{
    struct definition wrapper = scope_own(module_self, reference->name, reference->version);
    const char *library = NULL;
    if (wrapper.module && elf_find_next(reference->name, reference->version, &library) &&
        !strcmp(*library ? library : modules->name, reference->definition.module->name))
        return elf_address(&module_self->symbols, wrapper.symbol);
    return NULL;
}
