/* This runs inside any traced call or CPU sample, where waiting for the loader's lock could
 * deadlock. So it is no visit, and keeps to what needs none: the modules that are never unloaded.
 * Beside other threads, which may change a page's protection too, it keeps to slots that are always
 * writable. */
#include "preload/hook/bypass.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/budget/budget.h"
#include "preload/hook/modules/scope.h"
#include "preload/hook/thunk.h"
#include "preload/hook/visit.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/attachment.h"
#include "preload/sys/side_stack.h"

enum { MOST_WRAPPERS = 64 };

/* One pass over the modules. */
struct pass {
    struct detour {
        void *wrapper, *real;
    } detours[MOST_WRAPPERS];
    size_t count;
    /* The page of the last slot that was written. */
    uintptr_t page;
    bool is_writable, was_read_only;
};

static void close_page(struct pass *pass)
{
    if (pass->is_writable && pass->was_read_only)
        KERNEL(mprotect, pass->page, getpagesize(), PROT_READ);
    pass->page = 0;
    pass->is_writable = false;
}

/* The page gets back the protection that it has now, which the program may have changed. Adding 0
 * to a futex word fails if it is read-only. */
static bool open_page(struct pass *pass, void **slot)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_bytes;
    if (page == pass->page)
        return pass->is_writable;
    close_page(pass);
    long probe = KERNEL(futex, slot, FUTEX_WAKE_OP_PRIVATE, 0, 0, slot,
                        FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0));
    pass->page = page;
    pass->was_read_only = probe == -EFAULT;
    pass->is_writable = probe >= 0 || (pass->was_read_only && __libc_single_threaded &&
                                       !KERNEL(mprotect, page, page_bytes, PROT_READ | PROT_WRITE));
    return pass->is_writable;
}

static bool is_in_relro(const struct module *module, void **slot)
{
    for (unsigned i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_GNU_RELRO &&
            (uintptr_t)slot - module->symbols.bias - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static void write_slot(struct pass *pass, const struct module *module, void **slot, void *before,
                       void *after)
{
    if ((__libc_single_threaded || !is_in_relro(module, slot)) && open_page(pass, slot))
        __atomic_compare_exchange_n(slot, &before, after, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

/* Until the loader has bound a hook's target, that leads to the loader. */
static bool is_bound(const struct module *module, const struct hook *hook, const void *target)
{
    if (!module_holds(module, target))
        return true;
    struct definition own = scope_own((struct module *)module, hook->name, NULL);
    return own.module && (uintptr_t)target == module->symbols.bias + own.symbol->st_value;
}

static void bypass_hooks(struct pass *pass, const struct module *module)
{
    /* Pairs with the release in thunk_enlist(): another thread's visit may be adding one. */
    const struct hook *first = __atomic_load_n(&module->hooks, __ATOMIC_ACQUIRE);
    for (const struct hook *hook = first; hook; hook = hook->next) {
        uint32_t op = __atomic_load_n(&hook->op, __ATOMIC_RELAXED);
        void *target = __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
        if ((op == HOOK_PASSES || budget_saving(op) == SAVING_COUNTING) &&
            module_holds(module, hook->slot) && SHARED(*hook->slot) == hook->thunk &&
            is_bound(module, hook, target))
            write_slot(pass, module, hook->slot, hook->thunk, target);
    }
}

static void replace_in(struct pass *pass, const struct module *module,
                       struct relocations relocations, unsigned type)
{
    for (const ElfW(Rela) *at = relocations.first; at < relocations.end; at++) {
        void **slot = (void **)(module->symbols.bias + at->r_offset);
        if (ELF64_R_TYPE(at->r_info) != type || !module_holds(module, slot))
            continue;
        void *value = SHARED(*slot);
        for (size_t i = 0; module_holds(module_self, value) && i < pass->count; i++)
            if (value == pass->detours[i].wrapper)
                write_slot(pass, module, slot, value, pass->detours[i].real);
    }
}

/* Whether a wrapper will never again do more than forward its calls. Of the functions that were
 * never selected, only stdio's are called often enough to matter. */
static bool only_forwards(enum catalog_id symbol)
{
    enum catalog_id base = catalog_rows[symbol].base;
    const struct catalog_row *row = &catalog_rows[base];
    bool is_left_out = gate.modes[symbol] == GATE_SKIP && row->group == GROUP_STDIO;
    return (is_left_out || (budget_saving(base) == SAVING_COUNTING && !run_settings.heap)) &&
           !row->effect && !(row->flags & OP_ACQUIRES) && !(gate_detours & DETOUR_LOG);
}

/* Those that an earlier pass has dealt with are listed only if `again` is set. */
static void list_wrappers(struct pass *pass, bool again)
{
    static bool was_listed[CATALOG_COUNT];
    for (unsigned symbol = 0; symbol < CATALOG_COUNT && pass->count < MOST_WRAPPERS; symbol++) {
        void *real = op_definitions[symbol];
        if (!real || (was_listed[symbol] && !again) || !only_forwards(symbol))
            continue;
        was_listed[symbol] = true;
        struct definition own = scope_own(module_self, catalog_rows[symbol].name, NULL);
        if (own.module)
            pass->detours[pass->count++] =
                (struct detour){elf_address(&module_self->symbols, own.symbol), real};
    }
}

void bypass_uncounted(bool again)
{
    if (attachment.number || !module_self)
        return;
    struct pass pass = {0};
    list_wrappers(&pass, again);
    for (const struct module *module = modules; module; module = modules_next_permanent(module)) {
        if (run_settings.budget && !run_settings.heap)
            bypass_hooks(&pass, module);
        if (!pass.count)
            continue;
        replace_in(&pass, module, module->calls, RELOCATION_CALL);
        /* A slot that gives out the function's address must stay equal to the others. Only libc is
         * known never to compare one. */
        if (!strcmp(module->name, "libc.so.6"))
            replace_in(&pass, module, module->symbolic, RELOCATION_GOT);
    }
    close_page(&pass);
}

void bypass_stdio(void)
{
    if (__libc_single_threaded)
        ON_SIDE_STACK(bypass_uncounted, false);
}
