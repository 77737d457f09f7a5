#include "preload/hook/function.h"

#include <string.h>

#include "common/format/catalog.h"
#include "common/format/function_rule.h"
#include "preload/heap/operators.h"
#include "preload/hook/ring_waits.h"
#include "preload/hook/selection.h"
#include "preload/profile/gap.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/attachment.h"
#include "preload/sys/hash.h"
#include "preload/unwind/moved_code.h"

enum { NAMED_GAPS_PER_MODULE = 100, HEADROOM_PER_HOOK_BYTES = 160, HEADROOM_LIMIT_BYTES = 1 << 20 };

bool function_may_matter(const struct module *caller, const char *name, bool inner)
{
    if (caller->deep || function_default_rule(name) != RULE_PLAIN)
        return true;
    return selection.wide && !inner &&
           (selection_may_include(name) || function_rule(name) == RULE_REAL_CALLER);
}

static bool is_libc(const struct module *module)
{
    return module && !strncmp(module->name, "libc.so.", 8);
}

static bool precedes_self(const struct module *module)
{
    while (module && module != module_self)
        module = module->next;
    return module;
}

/* Points a reference that went around one of our wrappers at it, if that leads to the same code. */
static bool bring_to_wrapper(struct reference *reference)
{
    struct definition wrapper = scope_own(module_self, reference->name, reference->version);
    if (attachment.number || !wrapper.module ||
        scope_next(module_self, reference->name, reference->version).module !=
            reference->definition.module)
        return false;
    reference->address = elf_address(&module_self->symbols, wrapper.symbol);
    return true;
}

static bool bring_to_shelter(struct reference *reference)
{
    const struct definition *definition = &reference->definition;
    void *shelter =
        ring_waits_shelter(elf_address(&definition->module->symbols, definition->symbol));
    reference->address = shelter ?: reference->address;
    return shelter;
}

static enum function_verdict choose(const struct reference *reference, struct hook *model,
                                    const struct catalog_row *row)
{
    const struct definition *definition = &reference->definition;
    enum function_rule rule = function_rule(reference->name);
    const char *group = row ? catalog_group_name(row->group) : function_rule_group(rule);
    *model = (struct hook){
        .target = reference->address,
        .op = OP_NONE,
        .size_mask = rule == RULE_NEW ? -1 : 0,
        .rule = rule,
        .indirect = ELF64_ST_TYPE(definition->symbol->st_info) == STT_GNU_IFUNC,
        .name = definition->module->symbols.strings + definition->symbol->st_name,
        .library = definition->module,
    };
    if ((definition->module == reference->caller && !group) || rule == RULE_ENTRY)
        return FUNCTION_LEFT;
    if (!selection_includes(row ? row->name : reference->name, definition->module->name, group)) {
        model->name = NULL;
        bool exported = module_holds(module_self, reference->address) ||
                        scope_own(module_self, reference->name, NULL).module;
        return rule == RULE_REAL_CALLER && !exported ? FUNCTION_RETURNED : FUNCTION_LEFT;
    }
    /* --inside counts every call of it already. */
    if (moved_code_has_function(definition->module->moved,
                                definition->module->symbols.bias + definition->symbol->st_value))
        return FUNCTION_LEFT;
    if (rule == RULE_NEVER || library_is_sanitizer(definition->module->name))
        function_note_gap(reference, "instrumentation is never hooked");
    else if (!arch_symbol_is_hookable(definition->symbol))
        function_note_gap(reference, "it has a calling convention of its own");
    else
        return FUNCTION_CHOSEN;
    return FUNCTION_LEFT;
}

/* An allocator's own operator new may never call malloc, so its blocks are followed here. */
static bool bring_to_heap(struct reference *reference)
{
    const struct module *library = reference->definition.module;
    enum function_rule rule = run_settings.heap ? function_rule(reference->name) : RULE_PLAIN;
    if ((rule != RULE_NEW && rule != RULE_DELETE) || library_is_sanitizer(library->name) ||
        !scope_own(reference->definition.module, "malloc", NULL).module)
        return false;
    uint32_t op = rule == RULE_NEW ? function_op(reference->name, library, rule) : OP_NONE;
    if (rule == RULE_NEW && op == OP_NONE)
        return false;
    void *real = reference->address ?: elf_address(&library->symbols, reference->definition.symbol);
    reference->address = (void *)operators_stand_in((uintptr_t)real, op);
    return true;
}

uint32_t function_op(const char *name, const struct module *library, enum function_rule rule)
{
    static const uint16_t flags[RULE_NEVER + 1] = {[RULE_NEW] = OP_NEVER_BLOCKS | OP_LENDS_SITE,
                                                   [RULE_DELETE] = OP_NEVER_BLOCKS | OP_LENDS_SITE,
                                                   [RULE_RING_WAIT] = OP_IDLE};
    struct written_name written;
    return op_register(&(struct op){
        .name = function_reported_name(name, library->name, &written),
        .kind = function_rule_group(rule) ?: library->name,
        .definition = (const void *)library->start,
        .op_class = OP_FUNCTION,
        .flags = flags[rule],
    });
}

enum function_verdict function_judge(struct reference *reference, struct hook *model)
{
    struct definition *definition = &reference->definition;
    unsigned type = ELF64_ST_TYPE(definition->symbol->st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC)
        return FUNCTION_LEFT;
    const struct catalog_row *row = catalog_find(reference->name);
    if (row && row->group == GROUP_NONE)
        row = NULL;
    bool wrapped = false;
    if (definition->module == module_self) {
        /* Those wrappers of libc's functions that count nothing are hooked like any function. */
        *definition = scope_next(module_self, reference->name, reference->version);
        if (row || !is_libc(definition->module))
            return FUNCTION_LEFT;
    } else if (function_default_rule(reference->name) == RULE_RING_WAIT) {
        wrapped = bring_to_shelter(reference);
        row = NULL; /* liburing's io_uring_enter passes no wrapper */
    } else if (row && (precedes_self(definition->module) ||
                       !strncmp(definition->module->name, "libaio.", 7))) {
        return FUNCTION_LEFT; /* it may forward to the wrapper, which would count it again */
    } else if (row || is_libc(definition->module)) {
        wrapped = bring_to_wrapper(reference);
    } else {
        wrapped = bring_to_heap(reference);
    }
    enum function_verdict verdict = wrapped && row ? FUNCTION_LEFT : choose(reference, model, row);
    return wrapped && verdict == FUNCTION_LEFT ? FUNCTION_WRAPPED : verdict;
}

void function_note_gap(const struct reference *reference, const char *why)
{
    /* A function may fill many slots of tables, and linkers sort those relocations by symbol. */
    uint32_t hash = hash_bytes(0, reference->name, strlen(reference->name));
    if (reference->caller->gaps && reference->caller->last_gap == hash)
        return;
    reference->caller->last_gap = hash;
    const char *name = selection_demangle(reference->name, DEMANGLE_FULL) ?: reference->name;
    TEXT_LOCAL(subject, 1024);
    bool named = reference->caller->gaps++ < NAMED_GAPS_PER_MODULE;
    text_format(&subject, "%.768s in %s", named ? name : "further functions",
                reference->caller->name);
    gap_note(GAP_UNTRACED_CALLS, subject.bytes,
             named ? why : "cannot be hooked safely; a narrower pattern names them");
    log_line(LOG_SETUP, "%s in %s is not hooked: %s", reference->name, reference->caller->name,
             why);
}

struct hook *function_hook(const struct reference *reference, const struct hook *model)
{
    bool is_operator = model->rule == RULE_NEW || model->rule == RULE_DELETE;
    struct hook *hook = is_operator ? thunk_claim_for_operator(model) : thunk_claim(model);
    if (!hook)
        function_note_gap(reference, "no memory for its thunk");
    return hook;
}

void function_keep_headroom(void)
{
    uint64_t bytes = (uint64_t)thunk_static_used() * HEADROOM_PER_HOOK_BYTES;
    if (selection.wide && bytes)
        store_keep_headroom(&mapping_store,
                            bytes < HEADROOM_LIMIT_BYTES ? bytes : HEADROOM_LIMIT_BYTES);
}
