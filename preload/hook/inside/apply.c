#include "preload/hook/inside/apply.h"

#include <sys/mman.h>

#include "common/base/kernel.h"
#include "common/format/function_rule.h"
#include "preload/hook/function.h"
#include "preload/hook/inside/jump.h"
#include "preload/hook/inside/nearby.h"
#include "preload/profile/op.h"
#include "preload/unwind/moved_code.h"

#define FORBIDDEN "the system does not let the process change code"

static bool link_entry(struct moved_entry *entry, const struct plan_function *function,
                       uintptr_t bias)
{
    for (const struct plan_link *link = function->links;
         link < function->links + PLAN_LINKS && link->kind != LINK_NONE; link++) {
        uintptr_t base = link->kind == LINK_MODULE ? bias : (uintptr_t)entry->code;
        if (!arch_link(entry->code + link->at, base + (uintptr_t)link->target))
            return false;
    }
    return true;
}

static struct hook *add_hook(struct module *module, const struct hook *model)
{
    struct hook *hook = thunk_claim(model);
    if (hook)
        thunk_enlist(&module->hooks, hook);
    return hook;
}

/* The op is registered now, as the plan's names do not last. */
static const void *thunk_for(struct module *module, const char *name, void *target, bool is_part)
{
    enum function_rule rule = function_default_rule(name);
    struct hook model = {.target = target,
                         .size_mask = rule == RULE_NEW ? -1 : 0,
                         .rule = rule,
                         .name = name,
                         .library = module};
    struct op op;
    if (!op_describe(model.op = function_op(name, module, rule), &op))
        return NULL;
    model.name = op.name;
    /* The first call then says that the ring's IO goes unseen. */
    if (rule == RULE_RING_SUBMIT || rule == RULE_RING_WAIT)
        model.op = OP_NONE;
    struct hook *hook = add_hook(module, &model);
    if (hook && is_part)
        hook = add_hook(module, &(struct hook){.target = target, .op = OP_NONE, .is_gate = true});
    return hook ? hook->thunk : NULL;
}

static const char *fill_entry(struct moved_entry *entry, struct module *module,
                              const struct plan_function *function, const char *name)
{
    uintptr_t bias = module->symbols.bias;
    entry->origin = bias + function->address;
    entry->head = bias + function->head_address;
    entry->head_bytes = function->head_bytes;
    memcpy(entry->code, function->code, sizeof entry->code);
    memcpy(entry->steps, function->steps, sizeof entry->steps);
    if (!link_entry(entry, function, bias))
        return "left alone: what its first instructions refer to is too far away";
    entry->thunk = thunk_for(module, name, entry->code + function->moved_at, function->head_bytes);
    return entry->thunk ? NULL : "no memory for its thunk";
}

static size_t fill_entries(struct moved_entry *entries, struct module *module,
                           const struct plan *plan, bool has_run)
{
    size_t count = 0;
    for (uint32_t i = 0; i < plan->header->functions; i++) {
        const struct plan_function *function = &plan->functions[i];
        const char *name = plan_string(plan, function->name);
        const char *problem = jump_obstacle(module, function, has_run)
                                  ?: fill_entry(&entries[count], module, function, name);
        if (problem)
            function_note_gap(&(struct reference){.caller = module, .name = name}, problem);
        else
            count++;
    }
    return count;
}

static const char *activate(struct module *module, struct moved_entry *entries, size_t count,
                            size_t bytes)
{
    __builtin___clear_cache((char *)entries, (char *)(entries + count));
    if (KERNEL(mprotect, entries, bytes, PROT_READ | PROT_EXEC))
        return FORBIDDEN;
    if (!(module->moved = moved_code_add(entries, count, bytes)))
        return "out of memory";
    size_t written = 0;
    while (written < count && jump_write(module, &entries[written]))
        written++;
    module->hooked |= written > 0;
    moved_code_shorten(module->moved, written);
    if (!written)
        module->moved = NULL;
    return written < count ? FORBIDDEN : NULL;
}

const char *apply_plan(struct module *module, const struct plan *plan, bool has_run)
{
    size_t count = plan->header->functions, bytes = count * sizeof(struct moved_entry);
    uintptr_t bias = module->symbols.bias;
    struct moved_entry *entries =
        nearby_map(module, bias + plan->functions->address,
                   bias + plan->functions[count - 1].address + PLAN_MOVED_BYTES, bytes);
    if (!entries)
        return "no memory is free within a jump's reach of its code";
    count = fill_entries(entries, module, plan, has_run);
    const char *problem = count ? activate(module, entries, count, bytes) : NULL;
    if (!module->moved)
        KERNEL(munmap, entries, bytes);
    return problem;
}
