/* Walks the stack by rules that are learnt once for each return address, so that a known stack
 * costs a few loads a frame, with no lock and no system call. */
#include "preload/core/stacks.h"

#include <string.h>

#include "preload/arch/arch.h"
#include "preload/core/gap.h"
#include "preload/core/intern.h"
#include "preload/core/log.h"
#include "preload/core/readable.h"
#include "preload/core/runtime.h"
#include "preload/core/site.h"
#include "preload/core/unwinder.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"

enum { MOST_FRAMES = 128, RULE_BITS = 15, KNOWN_BITS = 16 };

/* The linker defines the bounds of this library's code. */
extern HIDDEN const char __ehdr_start[], __etext[];

/* Only `generation` and `site` change once a rule is listed. */
struct rule {
    uintptr_t return_address; /* as found on the stack, so perhaps a stub's */
    uint32_t generation;      /* of the modules, when `step` was last found right */
    bool plain;               /* the frame has a fixed size, and holds its return address */
    bool own;
    struct unwinder_step step;
    struct rule *next;
    profile_ref site;
};

struct tables {
    struct rule *rules[1 << RULE_BITS];
    /* 32 bits of a stack's hash, above its ref. Its top bits choose the entry. */
    uint64_t known[1 << KNOWN_BITS];
};

struct walk {
    uintptr_t code, stack, frame, link; /* `frame` is 0 while unknown */
};

static struct tables *tables;

static void note_failure(const char *cause)
{
    gap_note(GAP_FOLDED_DETAIL, "stacks", cause);
}

void stacks_start(void)
{
    if (runtime_settings.stacks_ns == SETTINGS_NO_STACKS)
        return;
    guard_raise();
    const char *failure = unwinder_load();
    guard_lower();
    /* Pairs with the acquire in stacks_capture(). */
    __atomic_store_n(&tables, failure ? NULL : arena_claim(sizeof *tables), __ATOMIC_RELEASE);
    if (tables)
        return;
    failure = failure ? failure : "out of memory";
    log_line(LOG_PROBLEMS, "no stacks: %s", failure);
    note_failure(failure);
}

/* `stale` is the address's rule from before a module was unloaded, or NULL. */
static NOINLINE struct rule *learn(struct rule **bucket, uintptr_t return_address,
                                   struct rule *stale)
{
    uint32_t generation = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED);
    uintptr_t real = arch_real_site(return_address);
    struct unwinder_step step;
    struct rule *rule = NULL;
    if (unwinder_learn(real, &step)) {
        if (stale && !memcmp(&stale->step, &step, sizeof step)) {
            __atomic_store_n(&stale->site, 0, __ATOMIC_RELAXED);
            __atomic_store_n(&stale->generation, generation, __ATOMIC_RELEASE);
            return stale;
        }
        rule = arena_claim(sizeof *rule);
    }
    if (!rule) {
        note_failure("some are cut short: unwinding was not possible at the time");
        return NULL;
    }
    rule->return_address = return_address;
    rule->generation = generation;
    rule->step = step;
    rule->own = real > (uintptr_t)__ehdr_start && real <= (uintptr_t)__etext;
    rule->plain = step.stack.base == BASE_STACK && !step.stack.loaded && step.stack.offset > 0 &&
                  step.code.base == BASE_CALLER_STACK &&
                  (step.frame.base == BASE_CALLER_STACK ||
                   (step.frame.base == BASE_FRAME && !step.frame.loaded && !step.frame.offset));
    rule->next = __atomic_load_n(bucket, __ATOMIC_RELAXED);
    /* Pairs with the acquire in rule_for(): a listed rule is whole. */
    while (!__atomic_compare_exchange_n(bucket, &rule->next, rule, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return rule;
}

INLINE struct rule *rule_for(uintptr_t return_address, uint32_t generation)
{
    struct rule **bucket =
        &tables->rules[(return_address ^ return_address >> RULE_BITS) % (1 << RULE_BITS)];
    struct rule *rule = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (rule && UNLIKELY(rule->return_address != return_address))
        rule = rule->next;
    if (LIKELY(rule && __atomic_load_n(&rule->generation, __ATOMIC_ACQUIRE) == generation))
        return rule;
    return learn(bucket, return_address, rule);
}

/* 0 if it cannot be read: unwind tables can be wrong, and a frame pointer can be anything. */
INLINE uintptr_t word_at(struct lane *lane, uintptr_t address)
{
    address &= -sizeof address;
    if (LIKELY(address - lane->span_start < lane->span_bytes) || readable_widen(lane, address))
        return *(const uintptr_t *)address;
    return 0;
}

INLINE uintptr_t evaluate(struct lane *lane, const uintptr_t *bases, struct unwinder_term term)
{
    uintptr_t base = bases[term.base], sum = base + (uintptr_t)term.offset;
    if (!base)
        return 0;
    return term.loaded ? word_at(lane, sum) : sum;
}

/* Moves to the caller's frame, or returns false. */
INLINE bool step_out(struct lane *lane, struct walk *walk, const struct rule *rule)
{
    const struct unwinder_step *step = &rule->step;
    if (LIKELY(rule->plain)) {
        walk->stack += (uintptr_t)step->stack.offset;
        if (step->frame.loaded)
            walk->frame = word_at(lane, walk->stack + (uintptr_t)step->frame.offset);
        walk->code =
            arch_code_address((void *)word_at(lane, walk->stack + (uintptr_t)step->code.offset));
        return walk->code;
    }
    if (step->code.base == BASE_UNKNOWN)
        return false;
    uintptr_t bases[BASE_UNKNOWN + 1] = {walk->stack, walk->frame, walk->link};
    uintptr_t stack = bases[BASE_CALLER_STACK] = evaluate(lane, bases, step->stack);
    /* A handler may run on another stack. Any other caller lies above. */
    bool interrupted = unwinder_is_signal_frame(step);
    if (!interrupted && stack < walk->stack)
        return false;
    uintptr_t code = arch_code_address((void *)evaluate(lane, bases, step->code));
    *walk = (struct walk){code + interrupted, stack, evaluate(lane, bases, step->frame),
                          evaluate(lane, bases, step->link)};
    return code;
}

/* The registers at `position`, found by walking out of our own frames; all 0 if that fails. */
static NOINLINE struct walk walk_up_to(struct lane *lane, uintptr_t position, uint32_t generation)
{
    struct walk walk = {arch_code_address(__builtin_return_address(0)), ARCH_CALL_POSITION(),
                        *(const uintptr_t *)__builtin_frame_address(0), 0};
    for (int depth = 0; walk.stack < position && depth < MOST_FRAMES; depth++) {
        const struct rule *rule = rule_for(walk.code, generation);
        if (!rule || !step_out(lane, &walk, rule))
            return (struct walk){0};
    }
    return walk;
}

static profile_ref site_of(struct rule *rule)
{
    profile_ref site = __atomic_load_n(&rule->site, __ATOMIC_RELAXED);
    if (!site) {
        site = site_intern(arch_real_site(rule->return_address), NULL);
        __atomic_store_n(&rule->site, site, __ATOMIC_RELAXED);
    }
    return site;
}

/* Returns a hash of the stack, and fills `stack` unless that is NULL. */
INLINE uint64_t walk_stack(struct lane *lane, uintptr_t position, uintptr_t site,
                           struct profile_stack *stack)
{
    uint32_t generation = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED);
    uint64_t hash = generation;
    struct walk walk = {.code = site, .stack = position};
    bool frame_known = !site;
    if (UNLIKELY(!site))
        walk = walk_up_to(lane, position, generation);
    for (int depth = 0; walk.code && depth < MOST_FRAMES; depth++) {
        struct rule *rule = rule_for(walk.code, generation);
        hash = hash_word(hash, walk.code);
        if (!rule)
            break;
        if (stack && !rule->own && (stack->sites[stack->depth] = site_of(rule)))
            stack->depth++;
        /* Most optimised code never needs it. */
        if (!rule->plain && !frame_known && rule->step.code.base != BASE_UNKNOWN)
            walk.frame = walk_up_to(lane, position, generation).frame;
        frame_known |= !rule->plain || rule->step.frame.loaded;
        if (!step_out(lane, &walk, rule))
            break;
    }
    return hash;
}

static NOINLINE profile_ref intern_stack(struct lane *lane, uintptr_t position, uintptr_t site)
{
    profile_ref words[1 + MOST_FRAMES];
    struct profile_stack *stack = (struct profile_stack *)words;
    stack->depth = 0;
    walk_stack(lane, position, site, stack);
    size_t size = sizeof *stack + stack->depth * sizeof *stack->sites;
    return stack->depth ? intern_object(INTERN_STACK, stack, size, size, STORE_DETAIL) : 0;
}

profile_ref stacks_capture(struct lane *lane, uintptr_t position, uintptr_t site)
{
    if (!__atomic_load_n(&tables, __ATOMIC_ACQUIRE))
        return 0;
    readable_refresh(lane);
    uint64_t hash = walk_stack(lane, position, site, NULL);
    uint64_t *known = &tables->known[hash >> (64 - KNOWN_BITS)];
    uint64_t entry = __atomic_load_n(known, __ATOMIC_RELAXED), check = hash >> KNOWN_BITS << 32;
    if (LIKELY((entry ^ check) >> 32 == 0))
        return (profile_ref)entry;
    profile_ref ref = intern_stack(lane, position, site);
    __atomic_store_n(known, check | ref, __ATOMIC_RELAXED);
    return ref;
}
