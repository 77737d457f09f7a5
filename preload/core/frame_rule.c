#include "preload/core/frame_rule.h"

#include <string.h>

#include "preload/arch/arch.h"
#include "preload/core/site.h"
#include "preload/sys/arena.h"

/* The linker defines the bounds of this library's code. */
extern HIDDEN const char __ehdr_start[], __etext[];

static bool is_plain(const struct unwinder_step *step)
{
    bool frame_kept = step->frame.base == BASE_FRAME && !step->frame.loaded && !step->frame.offset;
    return step->stack.base == BASE_STACK && !step->stack.loaded && step->stack.offset > 0 &&
           step->code.base == BASE_CALLER_STACK &&
           (frame_kept || step->frame.base == BASE_CALLER_STACK);
}

struct frame_rule *frame_rule_learn(struct frame_rule **bucket, uintptr_t return_address,
                                    uint32_t unloads, struct frame_rule *stale)
{
    /* A stub takes no stack, so its frame is the real caller's. */
    uintptr_t real = arch_real_site(return_address);
    struct unwinder_step step;
    if (!unwinder_learn(real, &step))
        return NULL;
    if (stale && !memcmp(&stale->step, &step, sizeof step)) {
        __atomic_store_n(&stale->site, 0, __ATOMIC_RELAXED);
        /* Pairs with frame_rule_for(): a current rule has no site of a module that has gone. */
        __atomic_store_n(&stale->unloads, unloads, __ATOMIC_RELEASE);
        return stale;
    }
    struct frame_rule *rule = arena_claim(sizeof *rule);
    if (!rule)
        return NULL;
    *rule = (struct frame_rule){
        .return_address = return_address,
        .unloads = unloads,
        .plain = is_plain(&step),
        .own = real > (uintptr_t)__ehdr_start && real <= (uintptr_t)__etext,
        .step = step,
        .next = __atomic_load_n(bucket, __ATOMIC_RELAXED),
    };
    /* Pairs with frame_rule_for(): a listed rule is whole. */
    while (!__atomic_compare_exchange_n(bucket, &rule->next, rule, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return rule;
}

profile_ref frame_rule_site(struct frame_rule *rule)
{
    profile_ref site = __atomic_load_n(&rule->site, __ATOMIC_RELAXED);
    if (!site) {
        site = site_intern(arch_real_site(rule->return_address), NULL);
        __atomic_store_n(&rule->site, site, __ATOMIC_RELAXED);
    }
    return site;
}
