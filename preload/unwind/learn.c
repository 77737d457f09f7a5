#include "preload/unwind/learn.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>

#include "preload/arch/arch.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"
#include "preload/unwind/row.h"
#include "preload/unwind/unloading.h"

extern HIDDEN const char __ehdr_start[];

struct module {
    uintptr_t start, bytes, table;
    const struct link_map *map;
    struct module *next; /* among the permanent ones that have been met */
};

struct place {
    uintptr_t address;
    struct module module; /* zeroed if the address is in none */
    struct table_source source;
    struct table_entry entry;
    bool is_permanent, has_entry;
};

static struct module *permanent_modules;
static const struct link_map *last_permanent;

void learn_last_permanent(const struct link_map *module)
{
    __atomic_store_n(&last_permanent, module, __ATOMIC_RELAXED);
}

/* Until more is known: whatever the loader lists before itself was loaded with the program. */
static bool is_permanent(const struct link_map *module)
{
    const struct link_map *last = __atomic_load_n(&last_permanent, __ATOMIC_RELAXED);
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (map == module)
            return true;
        if (last ? map == last : map->l_addr == _r_debug.r_ldbase)
            break;
    }
    return false;
}

/* _dl_find_object takes no lock, but it does use vector registers. */
static void ask_loader(void *context)
{
    struct place *place = context;
    struct dl_find_object found;
    if (_dl_find_object((void *)place->address, &found))
        return;
    uintptr_t start = (uintptr_t)found.dlfo_map_start;
    place->module = (struct module){start, (uintptr_t)found.dlfo_map_end - start,
                                    (uintptr_t)found.dlfo_eh_frame, .map = found.dlfo_link_map};
}

static void find_module(struct place *place)
{
    /* Pairs with the release below: a listed module is whole. */
    struct module *module = __atomic_load_n(&permanent_modules, __ATOMIC_ACQUIRE);
    while (module && place->address - module->start >= module->bytes)
        module = module->next;
    if (module) {
        place->module = *module;
        place->is_permanent = true;
        return;
    }
    arch_call_saving_vectors(ask_loader, place);
    place->is_permanent = is_permanent(place->module.map);
    if (!place->is_permanent || !(module = arena_claim(sizeof *module)))
        return;
    *module = place->module;
    while (!__atomic_compare_exchange_n(&permanent_modules, &module->next, module, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
}

/* Returns false if the module may be going. `held` is the result of unloading_hold(). */
static bool find_place(struct place *place, uintptr_t address, bool held)
{
    *place = (struct place){.address = address};
    find_module(place);
    if (!held && !place->is_permanent && place->module.map)
        return false;
    if (place->is_permanent) {
        place->source.lasting_start = place->module.start;
        place->source.lasting_bytes = place->module.bytes;
    }
    place->has_entry = table_find(&place->source, place->module.table, address, &place->entry);
    return true;
}

static bool code_matches(uintptr_t address, bool (*test)(const uint8_t *code))
{
    struct table_source source = {0};
    struct cursor cursor = {&source, address, UINTPTR_MAX};
    uint8_t code[ARCH_CODE_BYTES];
    for (size_t i = 0; i < sizeof code; i++)
        code[i] = cursor_unsigned(&cursor, 1);
    return test(code);
}

static bool is_in_frame(struct unwind_term term)
{
    return term.base == TERM_CFA && term.loads && !term.scale && !term.addend;
}

static bool is_sum(struct unwind_term term, unsigned base)
{
    return term.base == base && !term.loads && !term.scale;
}

static enum unwind_kind kind_of(const struct unwind_rule *rule)
{
    if (rule->code.base == TERM_UNDEFINED)
        return UNWIND_OUTERMOST;
    if (rule->cfa.base == TERM_NOT_UNDERSTOOD || rule->code.base == TERM_NOT_UNDERSTOOD)
        return UNWIND_GUESS;
    struct unwind_term frame = rule->kept[0];
    if (!is_in_frame(rule->code) || !is_sum(rule->stack, TERM_CFA) || rule->stack.offset ||
        !(is_in_frame(frame) || (is_sum(frame, ARCH_FRAME_REGISTER) && !frame.offset)))
        return UNWIND_GENERAL;
    return is_sum(rule->cfa, ARCH_STACK_REGISTER)   ? UNWIND_FIXED
           : is_sum(rule->cfa, ARCH_FRAME_REGISTER) ? UNWIND_FRAMED
                                                    : UNWIND_GENERAL;
}

static void take_row(struct unwind_rule *rule, const struct row *row, uint64_t return_column)
{
    rule->cfa = row->cfa;
    rule->code = row->registers[return_column];
    rule->stack = row->registers[ARCH_STACK_REGISTER];
    for (size_t i = 0; i < UNWIND_KEPT; i++)
        rule->kept[i] = row->registers[arch_kept_registers[i]];
    rule->kind = kind_of(rule);
}

/* A frame record is the caller's frame pointer, and then the return address. */
static void take_frame_record(struct unwind_rule *rule)
{
    const int64_t word = sizeof(uintptr_t);
    rule->cfa = term_sum(ARCH_FRAME_REGISTER, 2 * word);
    rule->kept[0] = term_load(term_sum(TERM_CFA, -2 * word));
    rule->code = term_load(term_sum(TERM_CFA, -word));
}

/* makecontext and its like have the first function of a stack return to the start of another. */
static bool starts_function(struct place *place, uintptr_t code)
{
    return table_find(&place->source, place->module.table, code, &place->entry);
}

/* Memory outside the modules could be unmapped at any moment, so it is read only under an emulator
 * that has no vDSO, and keeps the code that handlers return to in a page of its own. */
static bool is_sigreturn(const struct place *place, uintptr_t code, bool interrupted)
{
    int error = errno;
    bool may_read = place->module.map || !getauxval(AT_SYSINFO_EHDR);
    errno = error;
    return may_read &&
           (code_matches(code, arch_is_sigreturn) ||
            (interrupted && code_matches(code - ARCH_SIGRETURN_CALL_AT, arch_is_sigreturn)));
}

/* glibc's table for its lazy resolver on aarch64 has the frame begin below the two words that the
 * PLT pushed. It shows that from the second instruction on, with a return address above the frame.
 */
static bool is_short_resolver(const struct place *place)
{
    enum { SECOND_INSTRUCTION = 4 };
    struct row row;
    return ARCH_UNLISTED_PLT_BYTES > 0 && place->module.map->l_addr == _r_debug.r_ldbase &&
           row_find(&place->entry, place->entry.start + SECOND_INSTRUCTION, 0, &row) &&
           is_sum(row.cfa, ARCH_STACK_REGISTER) && is_in_frame(row.registers[ARCH_RETURN_COLUMN]) &&
           row.registers[ARCH_RETURN_COLUMN].offset == (int32_t)sizeof(uintptr_t);
}

static void add_plt_push(struct row *row)
{
    row->cfa.offset += ARCH_UNLISTED_PLT_BYTES;
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        if (is_in_frame(row->registers[number]))
            row->registers[number].offset -= ARCH_UNLISTED_PLT_BYTES;
    /* All is popped, and a signal may have overwritten it since. */
    if (!row->cfa.offset)
        row_at_entry(row);
}

static void make_rule(struct unwind_rule *rule, struct place *place, uintptr_t code,
                      bool interrupted)
{
    const struct table_entry *entry = &place->entry;
    struct row row;
    if ((!place->has_entry || entry->is_signal_frame) && is_sigreturn(place, code, interrupted)) {
        rule->kind = UNWIND_SIGNAL;
    } else if (place->has_entry && entry->return_column < ARCH_REGISTERS &&
               row_find(entry, place->address, code, &row)) {
        if (is_short_resolver(place))
            add_plt_push(&row);
        take_row(rule, &row, entry->return_column);
        if (arch_is_stub(code) && (rule->kind == UNWIND_GUESS || rule->kind == UNWIND_GENERAL))
            rule->kind = UNWIND_STUB;
    } else if (interrupted && place->module.map && code_matches(code, arch_is_frameless)) {
        row_at_entry(&row);
        if (ARCH_UNLISTED_PLT_BYTES > 0 &&
            code_matches(code - ARCH_CODE_BYTES, arch_plt_has_pushed))
            add_plt_push(&row);
        take_row(rule, &row, ARCH_RETURN_COLUMN);
    } else if (interrupted || place->has_entry || !starts_function(place, code)) {
        rule->kind = UNWIND_GUESS;
    }
    if (rule->kind == UNWIND_GUESS)
        take_frame_record(rule);
}

void learn_rule_into(struct unwind_rule *rule, uintptr_t code, bool interrupted)
{
    /* A return stub takes no stack, so a frame that returns to one is the real caller's. */
    uintptr_t real = interrupted ? code : arch_real_site(code);
    struct place place;
    *rule = (struct unwind_rule){0};
    /* A call may be its function's last instruction. */
    if (find_place(&place, real - !interrupted, unloading_hold())) {
        rule->is_own = place.module.start == (uintptr_t)__ehdr_start;
        rule->is_permanent = place.is_permanent;
        make_rule(rule, &place, real, interrupted);
    } else {
        rule->kind = UNWIND_UNKNOWN;
    }
    unloading_allow();
}

static const struct unwind_rule *learn(struct unwind_cache *cache, uintptr_t code, bool interrupted)
{
    static const struct unwind_rule unknown = {.kind = UNWIND_UNKNOWN};
    struct unwind_rule rule;
    /* A dlclose must not come between learning a rule and listing it. */
    unloading_hold();
    learn_rule_into(&rule, code, interrupted);
    const struct unwind_rule *added =
        rule.kind == UNWIND_UNKNOWN ? NULL : rule_add(cache, code, interrupted, &rule);
    unloading_allow();
    return added ?: &unknown;
}

const struct unwind_rule *learn_rule(struct unwind_cache *cache, uintptr_t code, bool interrupted)
{
    return ON_SIDE_STACK(learn, cache, code, interrupted);
}

static uintptr_t function_start(uintptr_t address)
{
    struct place place;
    bool found = find_place(&place, address, unloading_hold()) && place.has_entry;
    unloading_allow();
    return found ? place.entry.start : 0;
}

uintptr_t learn_function_start(uintptr_t address)
{
    return ON_SIDE_STACK(function_start, address);
}
