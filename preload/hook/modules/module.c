#include "preload/hook/modules/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/base/kernel.h"
#include "preload/sys/environment.h"
#include "preload/sys/file.h"

struct module *modules, *module_self;

static struct module *last_found;

ElfW(Dyn) * module_entry(const struct module *module, ElfW(Sxword) tag)
{
    ElfW(Dyn) *entry = module->map->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry : NULL;
}

/* A library that is loaded again tends to get its old addresses and its old link_map. What tells
 * the two apart is a stamp in the unused half of the last dynamic entry. */
bool module_is_loaded(const struct module *module)
{
    struct dl_find_object found;
    return !module->root ||
           (!_dl_find_object((void *)module->start, &found) && found.dlfo_link_map == module->map &&
            (!module->stamped || module_entry(module, DT_NULL)->d_un.d_ptr == (uintptr_t)module));
}

void module_path(const struct module *module, struct text *path)
{
    const char *name = module->map->l_name;
    /* Without an interpreter's base, the loader itself was the command. */
    long size = !*name && getauxval(AT_BASE) ? KERNEL(readlinkat, AT_FDCWD, "/proc/self/exe",
                                                      path->bytes, path->capacity - 1)
                                             : 0;
    if (size > 0)
        path->bytes[path->size = (size_t)size] = '\0';
    else
        file_absolute(path, *name ? name : environment_executable());
}

struct module *module_at(const void *address)
{
    if (last_found && module_holds(last_found, address))
        return last_found;
    for (struct module *module = modules; module; module = module->next)
        if (module_holds(module, address))
            return last_found = module;
    return NULL;
}

void module_forget_last_found(void)
{
    last_found = NULL;
}

static const void *following(const void *entry, size_t bytes)
{
    return bytes ? (const char *)entry + bytes : NULL;
}

const char *module_symbol_version(const struct module *module, size_t index)
{
    const struct elf_symbols *symbols = &module->symbols;
    unsigned wanted = symbols->versions ? symbols->versions[index] & 0x7fff : 0;
    if (wanted <= VER_NDX_GLOBAL)
        return NULL;
    const ElfW(Dyn) *needs = module_entry(module, DT_VERNEED);
    const ElfW(Verneed) *need = needs ? elf_dynamic_address(module->map, needs) : NULL;
    for (; need; need = following(need, need->vn_next))
        for (const ElfW(Vernaux) *version = following(need, need->vn_aux); version;
             version = following(version, version->vna_next))
            if (version->vna_other == wanted)
                return symbols->strings + version->vna_name;
    for (const ElfW(Verdef) *own = symbols->definitions; own; own = following(own, own->vd_next))
        if (own->vd_ndx == wanted)
            return symbols->strings +
                   ((const ElfW(Verdaux) *)((char *)own + own->vd_aux))->vda_name;
    return NULL;
}

static struct relocations find_relocations(const struct module *module, int tag, int size_tag)
{
    const ElfW(Dyn) *table = module_entry(module, tag), *size = module_entry(module, size_tag);
    if (!table || !size)
        return (struct relocations){0};
    ElfW(Rela) *first = (ElfW(Rela) *)elf_dynamic_address(module->map, table);
    return (struct relocations){first, first + size->d_un.d_val / sizeof *first};
}

/* By the time of an attachment, a server has written its title over argv[0]. */
static const char *program_name(void)
{
    const char *word = environment_first_word();
    return strchr(word, ' ') ? environment_program() : text_basename(word);
}

void module_describe(struct module *module, const struct dl_phdr_info *info,
                     const struct dl_find_object *found)
{
    *module = (struct module){
        .start = (uintptr_t)found->dlfo_map_start,
        .map = found->dlfo_link_map,
        .name = text_basename(info->dlpi_name),
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
        .fresh = true,
    };
    if (!*module->name)
        module->name = program_name();
    /* For a module with holes the loader gives the end of one segment alone. */
    for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
        if (at->p_type == PT_LOAD)
            module->end = info->dlpi_addr + at->p_vaddr + at->p_memsz;
    elf_symbols_init(&module->symbols, module->map);
    module->calls = find_relocations(module, DT_JMPREL, DT_PLTRELSZ);
    module->relative = module->symbolic = find_relocations(module, DT_RELA, DT_RELASZ);
    const ElfW(Dyn) *relative_count = module_entry(module, DT_RELACOUNT);
    if (relative_count)
        module->symbolic.first += relative_count->d_un.d_val;
    module->relative.end = module->symbolic.first;
}
