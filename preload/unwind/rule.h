/* How to leave a frame, and the cache of that for each code address. The cache has a fixed size, is
 * shared by all threads and needs no lock. It is made by the first walk. */
#ifndef CPROF_PRELOAD_UNWIND_RULE_H
#define CPROF_PRELOAD_UNWIND_RULE_H

#include "preload/sys/compiler.h"
#include "preload/unwind/term.h"

enum unwind_kind {
    UNWIND_OUTERMOST,
    UNWIND_FIXED,   /* the CFA is the stack pointer plus a constant, and the frame holds the rest */
    UNWIND_FRAMED,  /* the same, from the frame pointer */
    UNWIND_GENERAL, /* any other that the tables give */
    UNWIND_GUESS,   /* there is no table: follow the frame pointer */
    UNWIND_SIGNAL,  /* the caller's registers are in a ucontext_t */
    UNWIND_STUB,    /* one of cprof's return stubs, which stands for its return address */
    UNWIND_UNKNOWN, /* it cannot be learnt just now */
};

enum { UNWIND_KEPT = sizeof arch_kept_registers };

/* Many addresses share a rule, which never changes. It has no padding, as it is hashed whole. */
struct unwind_rule {
    uint8_t kind;
    bool is_own;       /* the code is cprof's */
    bool is_permanent; /* its module cannot be unloaded */
    bool unused;
    struct unwind_term cfa, code, kept[UNWIND_KEPT], stack;
};

enum { RULE_NUMBER_BITS = 14, RULE_SET_BITS = 13, RULE_WAYS = 4 };

/* Most processes meet few addresses, and would pay two page faults for each in the whole cache. */
enum { RULE_FIRST_SETS = 256 };

struct unwind_cache {
    uint32_t rule_count, slot_count;
    uint32_t more_sets; /* added to the mask once the first few sets are not enough */
    bool has_unloadable;
    /* A key above a rule's number, so that one load gives both. */
    _Alignas(64) uint64_t slots[1 << RULE_SET_BITS][RULE_WAYS];
    uint16_t numbers_by_hash[2 << RULE_NUMBER_BITS];
    struct {
        _Alignas(64) struct unwind_rule rule; /* what most steps read is in one cache line */
    } rules[1 << RULE_NUMBER_BITS];
};

/* NULL when memory is out. */
struct unwind_cache *rule_cache(void);

/* An interrupted frame's code is about to run; any other's follows a call. */
INLINE uint64_t rule_key(uintptr_t code, bool interrupted)
{
    return (uint64_t)code << 1 | interrupted;
}

INLINE uint64_t *rule_set(struct unwind_cache *cache, uintptr_t code)
{
    uint32_t mask = RULE_FIRST_SETS - 1 + __atomic_load_n(&cache->more_sets, __ATOMIC_RELAXED);
    return cache->slots[(code ^ code >> RULE_SET_BITS) & mask];
}

/* NULL if it is not in the cache. */
INLINE const struct unwind_rule *rule_find(struct unwind_cache *cache, uintptr_t code,
                                           bool interrupted)
{
    const uint64_t *set = rule_set(cache, code);
#pragma GCC unroll 4
    for (int way = 0; way < RULE_WAYS; way++) {
        /* Pairs with the release in rule_add(): the rule is whole. */
        uint64_t slot = __atomic_load_n(&set[way], __ATOMIC_ACQUIRE);
        if (LIKELY(slot >> RULE_NUMBER_BITS == rule_key(code, interrupted)))
            return &cache->rules[slot % (1 << RULE_NUMBER_BITS)].rule;
    }
    return NULL;
}

/* Returns the lasting copy, or NULL if there is no room for another. */
const struct unwind_rule *rule_add(struct unwind_cache *cache, uintptr_t code, bool interrupted,
                                   const struct unwind_rule *rule);

/* Call after a dlclose: an address in a module that could go may now mean something else. */
void rule_forget_unloadable(void);

#endif
