/* This runs inside any traced call, where waiting for the loader's lock could deadlock. So it is no
 * visit, and keeps to what needs none: the modules that are never unloaded, in a process with no
 * other thread to visit them or to change their pages' protection. */
#include "preload/hook/bypass.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/hook/modules/scope.h"
#include "preload/hook/thunk.h"
#include "preload/profile/gate.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/attachment.h"
#include "preload/sys/side_stack.h"

/* The page keeps the protection that it has now, which the program may have changed. Adding 0 to a
 * futex word fails if it is read-only. */
static void write_slot(void **slot, void *value)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_bytes;
    long probe = KERNEL(futex, slot, FUTEX_WAKE_OP_PRIVATE, 0, 0, slot,
                        FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0));
    bool is_read_only = probe == -EFAULT;
    if (is_read_only ? KERNEL(mprotect, page, page_bytes, PROT_READ | PROT_WRITE) : probe < 0)
        return;
    *slot = value;
    if (is_read_only)
        KERNEL(mprotect, page, page_bytes, PROT_READ);
}

static void bypass_hooks(const struct module *module, uint32_t op)
{
    for (const struct hook *hook = module->hooks; hook; hook = hook->next)
        if (hook->op == op && hook->slot && *hook->slot == hook->thunk)
            write_slot(hook->slot, hook->target);
}

static void replace_in(const struct module *module, struct relocations relocations, unsigned type,
                       const void *wrapper, void *real)
{
    for (const ElfW(Rela) *at = relocations.first; at < relocations.end; at++) {
        void **slot = (void **)(module->symbols.bias + at->r_offset);
        if (ELF64_R_TYPE(at->r_info) == type && module_holds(module, slot) && *slot == wrapper)
            write_slot(slot, real);
    }
}

/* A slot that gives out the function's address must stay equal to the others. Only libc is known
 * never to compare one. */
static void bypass_wrapper(enum catalog_id symbol)
{
    void *real = op_definitions[symbol];
    struct definition own = scope_own(module_self, catalog_rows[symbol].name, NULL);
    if (!real || !own.module)
        return;
    const void *wrapper = elf_address(&module_self->symbols, own.symbol);
    for (const struct module *module = modules; module && !module->root; module = module->next) {
        replace_in(module, module->calls, RELOCATION_CALL, wrapper, real);
        if (!strcmp(module->name, "libc.so.6"))
            replace_in(module, module->symbolic, RELOCATION_GOT, wrapper, real);
    }
}

/* Whether a wrapper will never again do more than forward its calls. Of the functions that were
 * never selected, only stdio's are called often enough to matter. */
static bool only_forwards(enum catalog_id symbol, uint32_t spared_op)
{
    const struct catalog_row *row = &catalog_rows[catalog_rows[symbol].base];
    bool is_left_out = gate.modes[symbol] == GATE_SKIP && row->group == GROUP_STDIO;
    return (is_left_out || catalog_rows[symbol].base == spared_op) && !row->effect &&
           !(row->flags & OP_ACQUIRES) && !(gate_detours & DETOUR_LOG);
}

static bool may_bypass(void)
{
    return __libc_single_threaded && !attachment.number;
}

static void bypass_wrappers(uint32_t spared_op)
{
    static bool is_bypassed[CATALOG_COUNT];
    for (unsigned symbol = 0; symbol < CATALOG_COUNT; symbol++) {
        if (!is_bypassed[symbol] && only_forwards(symbol, spared_op)) {
            is_bypassed[symbol] = true;
            bypass_wrapper(symbol);
        }
    }
}

void bypass_op(uint32_t op)
{
    if (!may_bypass() || run_settings.heap)
        return;
    for (const struct module *module = modules; module && !module->root; module = module->next)
        bypass_hooks(module, op);
    bypass_wrappers(op);
}

void bypass_stdio(void)
{
    if (may_bypass() && module_self)
        ON_SIDE_STACK(bypass_wrappers, CATALOG_COUNT);
}
