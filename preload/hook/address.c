#include "preload/hook/address.h"

#include <string.h>

#include "common/base/kernel.h"
#include "common/format/function_rule.h"
#include "preload/hook/selection.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/unwind/moved_code.h"

#ifndef DT_RELR
#define DT_RELRSZ 35
#define DT_RELR 36
#endif

enum { SHARED_BITS = 9, SHARED_LISTS = 1 << SHARED_BITS };

static bool any_shared;

static size_t mark_bytes(const struct module *module)
{
    return (module->end - module->start) / 8 + 1;
}

static void widen(uintptr_t *start, uintptr_t *bytes, uintptr_t from, uintptr_t to)
{
    uintptr_t end = *start + *bytes > to ? *start + *bytes : to;
    *start = *bytes && *start < from ? *start : from;
    *bytes = end - *start;
}

static bool is_code(const ElfW(Phdr) * segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X);
}

static bool only_called(const struct code_marks *marks, uintptr_t slot)
{
    /* A slot that no instruction names is reached in some way that the scan does not know. */
    return !code_is_marked(marks, slot) && code_is_marked(marks, slot + 1);
}

static void mark_if_code(struct code_marks *marks, uintptr_t address)
{
    if (address - marks->code < marks->code_bytes)
        code_mark(marks, address);
}

/* An even entry is a word to relocate; an odd one has a bit for each of the next 63. */
static void mark_packed_relocations(struct module *module)
{
    const ElfW(Dyn) *table = module_entry(module, DT_RELR), *size = module_entry(module, DT_RELRSZ);
    if (!table || !size)
        return;
    const uintptr_t *entry = elf_dynamic_address(module->map, table), *word = NULL;
    for (size_t left = size->d_un.d_val / sizeof *entry; left; left--, entry++) {
        if (*entry % 2 == 0) {
            word = (const uintptr_t *)(module->symbols.bias + *entry);
            mark_if_code(&module->marks, *word++);
        } else if (word) {
            for (uintptr_t bits = *entry >> 1; bits; bits &= bits - 1)
                mark_if_code(&module->marks, word[__builtin_ctzl(bits)]);
            word += 63;
        }
    }
}

static void mark_relocations(struct module *module)
{
    uintptr_t bias = module->symbols.bias;
    for (const ElfW(Rela) *at = module->relative.first; at < module->symbolic.end; at++) {
        const ElfW(Sym) *symbol = &module->symbols.table[ELF64_R_SYM(at->r_info)];
        unsigned type = ELF64_R_TYPE(at->r_info);
        if (type == RELOCATION_RELATIVE || type == RELOCATION_WORD ||
            (type == RELOCATION_GOT && !only_called(&module->marks, bias + at->r_offset)))
            mark_if_code(&module->marks, bias + symbol->st_value + (uintptr_t)at->r_addend);
    }
    mark_packed_relocations(module);
}

/* Finds, once, what the module does with its slots and with the addresses of its own functions. */
static bool scan_module(struct module *module)
{
    struct code_marks *marks = &module->marks;
    if (marks->bits || !(marks->bits = arena_map(mark_bytes(module))))
        return marks->bits;
    uintptr_t bias = module->symbols.bias;
    const ElfW(Phdr) *end = module->segments + module->segment_count;
    marks->start = module->start;
    for (const ElfW(Rela) *at = module->symbolic.first; at < module->symbolic.end; at++)
        if (ELF64_R_TYPE(at->r_info) == RELOCATION_GOT)
            widen(&marks->got, &marks->got_bytes, bias + at->r_offset, bias + at->r_offset + 8);
    for (const ElfW(Phdr) *at = module->segments; at < end; at++)
        if (is_code(at))
            widen(&marks->code, &marks->code_bytes, bias + at->p_vaddr,
                  bias + at->p_vaddr + at->p_filesz);
    for (const ElfW(Phdr) *at = module->segments; at < end; at++)
        if (is_code(at))
            arch_scan_code(marks, (const uint8_t *)(bias + at->p_vaddr), at->p_filesz);
    if (module->moved)
        arch_scan_code(marks, module->moved->entries->code,
                       module->moved->count * MOVED_ENTRY_BYTES);
    mark_relocations(module);
    return true;
}

bool address_is_only_called(struct module *module, const void *slot)
{
    return scan_module(module) && only_called(&module->marks, (uintptr_t)slot);
}

bool address_is_called(struct module *module, const void *slot)
{
    return scan_module(module) && code_is_marked(&module->marks, (uintptr_t)slot + 1);
}

static bool can_turn_up(struct module *library, const struct hook *model)
{
    /* The program has had the real address all along. */
    if (attachment.number)
        return true;
    /* An IFUNC's resolver takes the address only to hand it to the loader. */
    if (model->indirect || !module_holds(library, model->target))
        return false;
    /* Code at a fixed address takes addresses as plain numbers, which cannot be told from others.
     */
    if (!library->symbols.bias)
        return true;
    /* The operators are hooked in their own library's slots too. */
    if (function_rule_group(model->rule))
        return false;
    return !scan_module(library) || code_is_marked(&library->marks, (uintptr_t)model->target);
}

static struct hook **shared_list(const struct module *library, const void *address)
{
    return &library->shared[(uintptr_t)address * 0x9e3779b97f4a7c15U >> (64 - SHARED_BITS)];
}

/* One address has one thunk, and so one row. The variants of a C++ constructor or destructor have
 * one readable name anyway. */
static void note_alias(const struct reference *reference, const struct hook *hook)
{
    if (!strcmp(hook->name, reference->name))
        return;
    TEXT_LOCAL(why, 512);
    text_format(&why, "counted as %.400s",
                selection_demangle(hook->name, DEMANGLE_FULL) ?: hook->name);
    const char *own = selection_demangle(reference->name, DEMANGLE_FULL);
    if (own && !strncmp(why.bytes + sizeof "counted as", own, 400))
        return;
    text_add(&why, ", which has the same address");
    function_note_gap(reference, why.bytes);
}

void *address_share(const struct reference *reference, const struct hook *model)
{
    struct module *library = reference->definition.module;
    if (can_turn_up(library, model) ||
        (!library->shared && !(library->shared = arena_map(SHARED_LISTS * sizeof(void *))))) {
        function_note_gap(reference, "called through a pointer that must stay equal to others");
        return NULL;
    }
    struct hook **list = shared_list(library, model->target), *hook = *list;
    while (hook && (hook->target != model->target || (hook->indirect && hook->name != model->name)))
        hook = hook->next;
    if (hook) {
        note_alias(reference, hook);
    } else if ((hook = function_hook(reference, model))) {
        hook->next = *list;
        *list = hook;
        any_shared = true;
    }
    return hook ? hook->thunk : NULL;
}

void *address_shared_thunk(const void *address, bool with_indirect)
{
    const struct module *library = module_at(address);
    const struct hook *hook = library && library->shared ? *shared_list(library, address) : NULL;
    while (hook && (hook->target != address || (hook->indirect && !with_indirect)))
        hook = hook->next;
    return hook ? hook->thunk : NULL;
}

bool address_any_shared(void)
{
    return any_shared;
}

void address_forget(struct module *module)
{
    if (module->marks.bits)
        KERNEL(munmap, module->marks.bits, mark_bytes(module));
    module->marks = (struct code_marks){0};
    if (!module->shared)
        return;
    for (unsigned i = 0; i < SHARED_LISTS; i++)
        thunk_release_all(module->shared[i]);
    KERNEL(munmap, module->shared, SHARED_LISTS * sizeof(void *));
}
