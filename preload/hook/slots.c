#include "preload/hook/slots.h"

#include <string.h>

#include "common/format/catalog.h"
#include "common/format/function_rule.h"
#include "preload/hook/address.h"
#include "preload/hook/function.h"
#include "preload/hook/late/late_wrappers.h"
#include "preload/hook/late/slot_copies.h"
#include "preload/hook/modules/patch.h"
#include "preload/hook/selection.h"
#include "preload/profile/gap.h"
#include "preload/profile/site.h"
#include "preload/sys/attachment.h"

static void **slot_of(const struct module *module, const ElfW(Rela) * relocation)
{
    return (void **)(module->symbols.bias + relocation->r_offset);
}

static void *read_word(const void *word)
{
    void *value;
    __builtin_memcpy(&value, word, sizeof value);
    return value;
}

static void write_slot(const struct reference *reference, void **slot, const void *value)
{
    if (patch_word(reference->caller, slot, value))
        reference->caller->hooked = true;
    else
        function_note_gap(reference, "its slot cannot be written");
}

static struct hook *add_hook(const struct reference *reference, void **slot,
                             const struct hook *model)
{
    struct hook *hook = function_hook(reference, model);
    if (hook) {
        hook->target = reference->address ?: *slot;
        hook->slot = slot;
        thunk_enlist(&reference->caller->hooks, hook);
    }
    return hook;
}

/* The loader binds a lazy slot at the first call, and would overwrite the thunk. So the relocation
 * is made to name the hook's target instead. Which definition is called, and what happens if there
 * is none, thus remain the loader's affair; our own look-up serves only to choose and to label. */
static void hook_call(const struct reference *reference, ElfW(Rela) * relocation,
                      const struct hook *model)
{
    struct module *caller = reference->caller;
    void **slot = slot_of(caller, relocation);
    struct hook *hook = add_hook(reference, slot, model);
    if (!hook)
        return;
    if (reference->address ||
        patch_word(caller, &relocation->r_offset, (char *)&hook->target - caller->symbols.bias))
        write_slot(reference, slot, hook->thunk);
    else
        function_note_gap(reference, "its relocation cannot be written; try LD_BIND_NOW=1");
}

/* Fills in where a slot that holds `value` leads. False if that is to no definition of its name. */
static bool resolve(struct reference *reference, unsigned type, void *value)
{
    struct module *caller = reference->caller, *holder = module_at(value);
    if (type == RELOCATION_CALL && holder == caller) {
        struct definition own = scope_own(caller, reference->name, reference->version);
        if (!own.module || (uintptr_t)value != caller->symbols.bias + own.symbol->st_value)
            value = holder = NULL;
    }
    reference->address = value;
    /* A program at a fixed address lends its PLT entries as addresses, and does not define them.
     * Those calls are counted at its own slots. */
    if (holder)
        reference->definition = scope_own(holder, reference->name, reference->version);
    else /* unbound, or an IFUNC that chose the vDSO */
        reference->definition = scope_default(caller, reference->name, reference->version);
    if (!value && !reference->definition.module)
        reference->definition = scope_any(reference->name, reference->version);
    if (holder && holder != modules && !reference->definition.module) /* an IFUNC chose it */
        reference->definition = scope_default(caller, reference->name, reference->version);
    caller->has_unbound |= !value && !reference->definition.module;
    return reference->definition.module;
}

static bool is_only_called(const struct reference *reference, unsigned type, void **slot)
{
    /* Every module has this slot, which alone is not worth a scan of its code. */
    return type == RELOCATION_CALL ||
           (type == RELOCATION_GOT && (!strcmp(reference->name, "__cxa_finalize") ||
                                       (!function_rule_group(function_rule(reference->name)) &&
                                        address_is_only_called(reference->caller, slot))));
}

/* Whether a slot that must keep its value has calls that a copy can take. That changes code, so
 * it is done only on request. */
static bool needs_copy(const struct reference *reference, unsigned type, void **slot)
{
    return attachment.number && type == RELOCATION_GOT &&
           selection_is_requested(reference->name, reference->definition.module
                                                       ? reference->definition.module->name
                                                       : NULL) &&
           address_is_called(reference->caller, slot);
}

/* For a slot that gives out the function's address. */
static void hook_address(const struct reference *reference, unsigned type, void **slot,
                         const struct hook *model)
{
    void *thunk = address_share(reference, model);
    struct hook *hook;
    if (thunk)
        write_slot(reference, slot, thunk);
    else if (needs_copy(reference, type, slot) && (hook = add_hook(reference, slot, model)))
        slot_copies_add(reference->caller, slot, hook->thunk);
}

/* An allocator that forwards to these is counted, or named, as malloc. */
static void check_private_alias(const struct reference *reference)
{
    const char *name = reference->name;
    const struct catalog_row *row =
        name[0] == '_' && !strncmp(name, "__libc_", 7) && strcmp(name + 7, "start_main") != 0
            ? catalog_find(name + 7)
            : NULL;
    if (row && !scope_own(reference->caller, row->name, NULL).module &&
        selection_includes(row->name, NULL, catalog_group_name(row->group)) &&
        !(selection.wide && selection_includes(name, "libc.so.6", NULL)))
        function_note_gap(reference, "a private name in libc, which has no wrapper; -t traces it");
}

/* The program may hold a function's address already, and compare it with what a slot gives. libc
 * never does. Returns false if the reference is none of a wrapper's business. */
static bool wrap_late(struct reference *reference, unsigned type, void **slot)
{
    void *value = read_word(slot), *wrapper;
    if (!value || !resolve(reference, type, value) || !(wrapper = late_wrapper_for(reference)))
        return false;
    bool is_libcs = type == RELOCATION_GOT && !strcmp(reference->caller->name, "libc.so.6");
    if (is_libcs || is_only_called(reference, type, slot)) {
        write_slot(reference, slot, wrapper);
        return true;
    }
    if (needs_copy(reference, type, slot))
        slot_copies_add(reference->caller, slot, wrapper);
    late_wrapper_note_gap(reference, "called through a pointer that must stay equal to others");
    return true;
}

/* By the first letters of what function_default_rule() and check_private_alias() look for. */
INLINE bool may_matter_by_default(const char *name)
{
    if (name[0] != '_')
        return name[0] == 'i' && name[1] == 'o';
    return name[1] == 'Z' ? name[2] == 'n' || name[2] == 'd'
                          : name[1] == '_' && (name[2] == 'i' || name[2] == 'l');
}

static void hook_slot(struct module *module, ElfW(Rela) * relocation)
{
    size_t index = ELF64_R_SYM(relocation->r_info);
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    struct reference reference = {
        .caller = module, .name = module->symbols.strings + module->symbols.table[index].st_name};
    if (UNLIKELY(attachment.number) && late_wrapper_exists(reference.name)) {
        reference.version = module_symbol_version(module, index);
        if (wrap_late(&reference, type, slot_of(module, relocation)))
            return;
    }
    /* Under the default set, this is all that most slots cost. */
    if (!selection.wide && !module->deep && !may_matter_by_default(reference.name))
        return;
    check_private_alias(&reference);
    void **slot = slot_of(module, relocation), *value = read_word(slot);
    /* Large C++ libraries refer mostly to themselves, and demangling those names would be slow. */
    bool inner = (uintptr_t)value == module->symbols.bias + module->symbols.table[index].st_value;
    if (!function_may_matter(module, reference.name, inner))
        return;
    struct hook model;
    reference.version = module_symbol_version(module, index);
    if (!value || thunk_hook_at(value) || !resolve(&reference, type, value))
        return;
    enum function_verdict verdict = function_judge(&reference, &model);
    if (verdict == FUNCTION_LEFT)
        return;
    if (verdict == FUNCTION_WRAPPED)
        write_slot(&reference, slot, reference.address);
    else if (is_only_called(&reference, type, slot))
        hook_call(&reference, relocation, &model);
    else if (verdict == FUNCTION_CHOSEN)
        hook_address(&reference, type, slot, &model);
}

static bool holds_address(const ElfW(Rela) * relocation)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    return (type == RELOCATION_GOT || type == RELOCATION_WORD) && !relocation->r_addend;
}

/* A large library has thousands of slots, whose symbols and names are in no order. */
INLINE void prefetch_names(const struct module *module, const ElfW(Rela) * at,
                           const ElfW(Rela) * end)
{
    enum { AHEAD = 8 };
    const ElfW(Sym) *table = module->symbols.table;
    if (end - at <= 2 * AHEAD)
        return;
    __builtin_prefetch(&table[ELF64_R_SYM(at[2 * AHEAD].r_info)]);
    __builtin_prefetch(module->symbols.strings + table[ELF64_R_SYM(at[AHEAD].r_info)].st_name);
}

static void hook_module(struct module *module)
{
    module->has_unbound = false;
    for (ElfW(Rela) *at = module->calls.first; at < module->calls.end; at++) {
        void **slot = slot_of(module, at);
        if (module->fresh)
            prefetch_names(module, at, module->calls.end);
        if (ELF64_R_TYPE(at->r_info) == RELOCATION_CALL &&
            (module->fresh || (module_holds(module, slot) && module_holds(module, *slot))))
            hook_slot(module, at);
    }
    for (ElfW(Rela) *at = module->symbolic.first; module->fresh && at < module->symbolic.end;
         at++) {
        prefetch_names(module, at, module->symbolic.end);
        if (holds_address(at))
            hook_slot(module, at);
    }
    slot_copies_apply(module);
}

static void share_word(const struct module *module, void *word, bool with_indirect)
{
    void *address = read_word(word);
    void *thunk =
        module_holds(module, address) ? NULL : address_shared_thunk(address, with_indirect);
    if (thunk)
        patch_word(module, word, thunk);
}

/* A function's address also arrives under its other names, and in tables that the loader has
 * copied into the program. */
static void share_other_addresses(const struct module *module)
{
    for (const ElfW(Rela) *at = module->symbolic.first; at < module->symbolic.end; at++) {
        void **slot = slot_of(module, at);
        if (holds_address(at))
            share_word(module, slot, false);
        else if (ELF64_R_TYPE(at->r_info) == RELOCATION_COPY)
            for (size_t i = module->symbols.table[ELF64_R_SYM(at->r_info)].st_size / 8; i; i--)
                share_word(module, slot + i - 1, true);
    }
}

/* With the usual start files, the first constructor is the compiler's own. */
static void check_early_calls(const struct module *module, bool in_time)
{
    const ElfW(Dyn) *array = module_entry(module, DT_INIT_ARRAYSZ);
    size_t constructors = array ? array->d_un.d_val / sizeof(void *) : 0;
    bool missed = module == modules ? module_entry(module, DT_PREINIT_ARRAY) != NULL
                                    : !in_time && constructors > !!module_entry(module, DT_INIT);
    if (missed && module->hooked && selection.wide && !attachment.number)
        gap_note(GAP_UNTRACED_CALLS, module->name, "its first code ran before it could be hooked");
}

static bool is_hooked(const struct module *module)
{
    return module != module_self && !library_keeps_its_calls(module->name);
}

void slots_hook_fresh(bool in_time)
{
    struct module *first = modules;
    while (first && !first->fresh)
        first = first->next;
    if (!first)
        return;
    for (struct module *module = modules; module; module = module->next)
        if ((module->fresh || module->has_unbound) && is_hooked(module))
            hook_module(module);
    for (struct module *module = first; module; module = module->next) {
        if (module->fresh && is_hooked(module)) {
            if (selection.wide && address_any_shared())
                share_other_addresses(module);
            check_early_calls(module, in_time);
        }
        if (module->fresh && (in_time || !module->root))
            site_module_loaded(module->map);
        if (attachment.number) /* or the marks of its code would outlast the attachment */
            address_forget(module);
        module->fresh = false;
    }
    function_keep_headroom();
}
