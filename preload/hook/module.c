#include "preload/hook/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/text.h"
#include "preload/core/lane.h"
#include "preload/core/site.h"
#include "preload/hook/address.h"
#include "preload/hook/fork_fence.h"
#include "preload/hook/patch.h"
#include "preload/hook/scope.h"
#include "preload/hook/thunk.h"
#include "preload/sys/arena.h"
#include "preload/sys/signals.h"

struct module *modules, *module_self;

static struct module *unused, *last_found;
static const struct link_map *last_at_startup;
static unsigned long long loads_seen, unloads_seen;

struct visit {
    int mode;
    void (*work)(void *context);
    void *context;
    struct module **place; /* where the next module in the loader's order is, or belongs */
    struct module *root;
    bool past_startup, incomplete;
};

void modules_note_startup(void)
{
    if (last_at_startup)
        return;
    const struct link_map *map = elf_self();
    while (map->l_next)
        map = map->l_next;
    last_at_startup = map;
}

bool modules_grew(void)
{
    return last_at_startup->l_next;
}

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

struct module *module_at(const void *address)
{
    if (last_found && module_holds(last_found, address))
        return last_found;
    for (struct module *module = modules; module; module = module->next)
        if (module_holds(module, address))
            return last_found = module;
    return NULL;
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

static void describe(struct module *module, const struct dl_phdr_info *info,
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
        module->name =
            arena_copy(program_invocation_short_name, strlen(program_invocation_short_name)) ?: "";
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

static void adopt(struct visit *visit, const struct dl_phdr_info *info,
                  const struct dl_find_object *found)
{
    struct module *module = unused ?: arena_claim(sizeof *module);
    if (!module)
        return;
    unused = module->next;
    describe(module, info, found);
    if (visit->past_startup) {
        module->root = visit->root = visit->root ?: module;
        module->deep = visit->mode & RTLD_DEEPBIND;
        module->global = visit->mode & RTLD_GLOBAL;
        module->stamped = patch_word(module, &module_entry(module, DT_NULL)->d_un, module);
    }
    if (module->map == elf_self())
        module_self = module;
    module->next = *visit->place;
    *visit->place = module;
    visit->place = &module->next;
}

static int consider(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct visit *visit = context;
    const ElfW(Phdr) *first = info->dlpi_phdr;
    while (first->p_type != PT_LOAD)
        first++;
    uintptr_t start = info->dlpi_addr + first->p_vaddr;
    struct dl_find_object found;
    /* The loader answers for a module only once it has relocated it. */
    if (_dl_find_object((void *)start, &found)) {
        visit->incomplete = true;
        return 0;
    }
    if (*visit->place && (*visit->place)->map == found.dlfo_link_map)
        visit->place = &(*visit->place)->next;
    else if (start != getauxval(AT_SYSINFO_EHDR) && found.dlfo_link_map->l_ld)
        adopt(visit, info, &found);
    visit->past_startup |= found.dlfo_link_map == last_at_startup;
    return 0;
}

static void forget(struct module *gone)
{
    for (struct module *module = modules; module; module = module->next)
        if (module->root == gone)
            module->root = module;
    address_forget(gone);
    thunk_release_all(gone->hooks);
    gone->next = unused;
    unused = gone;
    last_found = NULL;
}

static void forget_unloaded(void)
{
    for (struct module **place = &modules, *module; (module = *place);) {
        if (module_is_loaded(module)) {
            place = &module->next;
        } else {
            *place = module->next;
            forget(module);
        }
    }
    scope_reset();
    site_modules_changed();
}

/* dl_iterate_phdr holds the loader's recursive lock on its list while it runs this. */
static int visit_locked(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct visit *visit = context;
    /* The guard would hide a handler's calls. Signals wait only once the lock is held, as a
     * collector that has stopped its holder must still be able to stop this thread. */
    uint64_t mask = signals_block(~SIGNALS_OF_FAULTS);
    guard_raise();
    if (info->dlpi_subs != unloads_seen)
        forget_unloaded();
    unloads_seen = info->dlpi_subs;
    if (info->dlpi_adds != loads_seen)
        dl_iterate_phdr(consider, visit);
    if (!visit->incomplete)
        loads_seen = info->dlpi_adds;
    if (module_self)
        visit->work(visit->context);
    patch_finish();
    guard_lower();
    signals_restore(mask);
    return 1;
}

void modules_visit(int mode, void (*work)(void *context), void *context)
{
    struct visit visit = {.mode = mode, .work = work, .context = context, .place = &modules};
    int saved_errno = errno;
    fork_fence_enter();
    dl_iterate_phdr(visit_locked, &visit);
    fork_fence_leave();
    errno = saved_errno;
}
