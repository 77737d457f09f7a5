#include "preload/unwind/rule.h"

#include "preload/sys/arena.h"
#include "preload/sys/hash.h"

enum { MOST_RULES = 1 << RULE_NUMBER_BITS };

static struct unwind_cache *shared;

struct unwind_cache *rule_cache(void)
{
    return arena_peek(&shared) ?: arena_once(&shared, sizeof *shared);
}

/* Rule 0 is left as it is: an empty slot gives it to the return address 0. */
static uint16_t copy_rule(struct unwind_cache *cache, const struct unwind_rule *rule)
{
    if (__atomic_load_n(&cache->rule_count, __ATOMIC_RELAXED) >= MOST_RULES)
        return 0;
    uint32_t number = __atomic_add_fetch(&cache->rule_count, 1, __ATOMIC_RELAXED);
    if (number >= MOST_RULES)
        return 0;
    cache->rules[number].rule = *rule;
    return (uint16_t)number;
}

/* The table is never more than half full, so the search ends. Most programs have a few dozen rules,
 * and so a search starts within one page, and only then goes further afield. */
static uint16_t number_of(struct unwind_cache *cache, const struct unwind_rule *rule)
{
    uint16_t made = 0;
    enum { FIRST_PLACES = 1024 };
    for (uint32_t hash = hash_bytes(0, rule, sizeof *rule), step = 0;; step++) {
        uint32_t places = step < 2 ? FIRST_PLACES : 2 * MOST_RULES;
        uint16_t *place = &cache->numbers_by_hash[(hash + step) % places];
        /* Pairs with the release below: a listed rule is whole. */
        uint16_t number = __atomic_load_n(place, __ATOMIC_ACQUIRE);
        if (!number && ((!made && !(made = copy_rule(cache, rule))) ||
                        __atomic_compare_exchange_n(place, &number, made, false, __ATOMIC_ACQ_REL,
                                                    __ATOMIC_ACQUIRE)))
            return made;
        if (!memcmp(&cache->rules[number].rule, rule, sizeof *rule))
            return number;
    }
}

/* An empty way, or else each in its turn. */
static uint64_t *choose_slot(uint64_t *set)
{
    static unsigned turn;
    for (int way = 0; way < RULE_WAYS; way++)
        if (!__atomic_load_n(&set[way], __ATOMIC_RELAXED))
            return &set[way];
    return &set[__atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED) % RULE_WAYS];
}

/* A walk that looks in the wrong set meanwhile only learns its rule again. */
static void use_all_sets(struct unwind_cache *cache)
{
    arena_populate(cache->slots, sizeof cache->slots);
    __atomic_store_n(&cache->more_sets, (1 << RULE_SET_BITS) - RULE_FIRST_SETS, __ATOMIC_RELAXED);
    for (size_t i = 0; i < (size_t)RULE_FIRST_SETS * RULE_WAYS; i++) {
        /* The acquire pairs with the release in rule_add(), and the release as that does. */
        uint64_t slot =
            __atomic_exchange_n(&cache->slots[i / RULE_WAYS][i % RULE_WAYS], 0, __ATOMIC_ACQUIRE);
        if (slot && cache->rules[slot % MOST_RULES].rule.is_permanent)
            __atomic_store_n(choose_slot(rule_set(cache, slot >> (RULE_NUMBER_BITS + 1))), slot,
                             __ATOMIC_RELEASE);
    }
}

const struct unwind_rule *rule_add(struct unwind_cache *cache, uintptr_t code, bool interrupted,
                                   const struct unwind_rule *rule)
{
    uint64_t key = rule_key(code, interrupted), number = number_of(cache, rule);
    if (!number)
        return NULL;
    if (__atomic_add_fetch(&cache->slot_count, 1, __ATOMIC_RELAXED) == RULE_FIRST_SETS)
        use_all_sets(cache);
    if (!rule->is_permanent)
        __atomic_store_n(&cache->has_unloadable, true, __ATOMIC_RELAXED);
    /* Pairs with the acquire in rule_find(). */
    if (!(code >> (63 - RULE_NUMBER_BITS)))
        __atomic_store_n(choose_slot(rule_set(cache, code)), key << RULE_NUMBER_BITS | number,
                         __ATOMIC_RELEASE);
    return &cache->rules[number].rule;
}

void rule_forget_unloadable(void)
{
    struct unwind_cache *cache = arena_peek(&shared);
    if (!cache || !__atomic_exchange_n(&cache->has_unloadable, false, __ATOMIC_RELAXED))
        return;
    for (size_t set = 0; set < RULE_FIRST_SETS + cache->more_sets; set++) {
        for (uint64_t *slot = cache->slots[set]; slot < cache->slots[set] + RULE_WAYS; slot++) {
            /* Pairs with the release in rule_add(). */
            uint64_t value = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
            if (value && !cache->rules[value % MOST_RULES].rule.is_permanent)
                __atomic_store_n(slot, 0, __ATOMIC_RELAXED);
        }
    }
}
