#include "preload/hook/visit.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>

#include "preload/hook/address.h"
#include "preload/hook/modules/fork_fence.h"
#include "preload/hook/modules/patch.h"
#include "preload/hook/modules/scope.h"
#include "preload/hook/thunk.h"
#include "preload/record/records/index.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/signals.h"
#include "preload/thread/lane.h"
#include "preload/unwind/learn.h"
#include "preload/unwind/moved_code.h"

static struct module *unused;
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
    /* Long after the start, only what the loader lists before itself is sure to stay. */
    const struct link_map *map = attachment.number ? elf_first_next() : elf_self();
    while (map->l_next && !(attachment.number && map->l_addr == _r_debug.r_ldbase))
        map = map->l_next;
    last_at_startup = map;
    learn_last_permanent(map);
}

bool modules_grew(void)
{
    return last_at_startup->l_next;
}

const struct module *modules_next_permanent(const struct module *module)
{
    const struct module *next = module->map == last_at_startup ? NULL : module->next;
    return next && !next->root ? next : NULL;
}

static void adopt(struct visit *visit, const struct dl_phdr_info *info,
                  const struct dl_find_object *found)
{
    struct module *module = unused ?: arena_claim(sizeof *module);
    if (!module)
        return;
    unused = module->next;
    module_describe(module, info, found);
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
    moved_code_remove(gone->moved);
    gone->next = unused;
    unused = gone;
    module_forget_last_found();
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
    record_modules_changed();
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
