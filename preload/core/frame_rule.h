/* How to leave the frame that a return address lies in. Rules are learnt once, shared by all
 * threads and found without a lock. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CORE_FRAME_RULE_H
#define CPROF_PRELOAD_CORE_FRAME_RULE_H

#include "common/format.h"
#include "preload/core/unwinder.h"
#include "preload/sys/compiler.h"

/* Only `unloads` and `site` change once a rule is listed. */
struct frame_rule {
    uintptr_t return_address; /* as found on the stack, so perhaps a stub's */
    uint32_t unloads;         /* site_unloads when `step` was last found right */
    bool plain;               /* the frame has a fixed size, and holds its return address */
    bool own;                 /* it is cprof's */
    struct unwinder_step step;
    struct frame_rule *next;
    profile_ref site;
};

enum { FRAME_RULE_BITS = 15 };

struct frame_rules {
    struct frame_rule *buckets[1 << FRAME_RULE_BITS];
};

/* `stale` is the address's rule from before a module was unloaded, or NULL. */
struct frame_rule *frame_rule_learn(struct frame_rule **bucket, uintptr_t return_address,
                                    uint32_t unloads, struct frame_rule *stale);

/* NULL if it cannot be learnt just now. */
INLINE struct frame_rule *frame_rule_for(struct frame_rules *rules, uintptr_t return_address,
                                         uint32_t unloads)
{
    struct frame_rule **bucket =
        &rules->buckets[(return_address ^ return_address >> FRAME_RULE_BITS) %
                        (1 << FRAME_RULE_BITS)];
    /* Both acquires pair with the releases in frame_rule_learn(). */
    struct frame_rule *rule = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (rule && UNLIKELY(rule->return_address != return_address))
        rule = rule->next;
    if (LIKELY(rule && __atomic_load_n(&rule->unloads, __ATOMIC_ACQUIRE) == unloads))
        return rule;
    return frame_rule_learn(bucket, return_address, unloads, rule);
}

/* The profile_site of its return address, or 0 when the profile is full. */
profile_ref frame_rule_site(struct frame_rule *rule);

#endif
