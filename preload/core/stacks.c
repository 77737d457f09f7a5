/* A stack is found in the first of three ways that works: the thread's last walk from the same
 * place read the same words; a new walk's hash is known; or the sites are interned. */
#include "preload/core/stacks.h"

#include "preload/arch/arch.h"
#include "preload/core/frame_rule.h"
#include "preload/core/gap.h"
#include "preload/core/intern.h"
#include "preload/core/log.h"
#include "preload/core/readable.h"
#include "preload/core/runtime.h"
#include "preload/core/site.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"

enum {
    MOST_FRAMES = 128,
    MOST_OWN_FRAMES = 128,
    KNOWN_BITS = 16,
    TRAIL_BITS = 7,
    TRAIL_WORDS = MOST_FRAMES + 14,
};

struct tables {
    struct frame_rules rules;
    /* 32 bits of a stack's hash, above its ref. The hash's top bits choose the entry. */
    uint64_t known[1 << KNOWN_BITS];
};

/* The words that decided a walk. Comparing them takes loads that do not wait for each other. */
struct stack_trail {
    const uintptr_t *origin; /* the frame of stacks_capture(); NULL if the trail is of no use */
    uint32_t unloads, readable_epoch;
    uint32_t count;
    profile_ref stack;
    struct {
        const uintptr_t *address;
        uintptr_t value;
    } words[TRAIL_WORDS];
};

struct walk {
    uintptr_t code, stack, frame, link;
    uintptr_t frame_slot; /* where `frame` was read, until the trail has it */
    bool stack_unsure;
    struct lane *lane;
    struct stack_trail *trail;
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

/* 0 if it cannot be read: unwind tables can be wrong, and a frame pointer can be anything. */
INLINE uintptr_t peek(struct lane *lane, uintptr_t address)
{
    if (LIKELY(address - lane->span_start < lane->span_bytes) || readable_widen(lane, address))
        return address % sizeof address ? 0 : *(const uintptr_t *)address;
    return 0;
}

INLINE uintptr_t depend_on(const struct walk *walk, uintptr_t address, uintptr_t value)
{
    struct stack_trail *trail = walk->trail;
    if (UNLIKELY(trail->count == TRAIL_WORDS || !value)) {
        trail->origin = NULL;
        return value;
    }
    trail->words[trail->count].address = (const uintptr_t *)address;
    trail->words[trail->count++].value = value;
    return value;
}

INLINE uintptr_t evaluate(const struct walk *walk, const uintptr_t *bases,
                          struct unwinder_term term)
{
    uintptr_t sum = bases[term.base] + (uintptr_t)term.offset;
    if (term.base == BASE_UNKNOWN)
        return 0;
    return term.loaded ? depend_on(walk, sum, peek(walk->lane, sum)) : sum;
}

/* Without frame pointers the register holds anything, so it joins the trail only once it is used.
 */
INLINE void restore_frame(struct walk *walk, uintptr_t slot)
{
    walk->frame = peek(walk->lane, slot);
    walk->frame_slot = slot;
}

INLINE void use_frame(struct walk *walk)
{
    if (walk->frame_slot)
        depend_on(walk, walk->frame_slot, walk->frame);
    walk->frame_slot = 0;
}

INLINE bool step_plainly(struct walk *walk, const struct unwinder_step *step)
{
    walk->stack += (uintptr_t)step->stack.offset;
    if (step->frame.loaded)
        restore_frame(walk, walk->stack + (uintptr_t)step->frame.offset);
    uintptr_t slot = walk->stack + (uintptr_t)step->code.offset;
    walk->code = arch_code_address((void *)depend_on(walk, slot, peek(walk->lane, slot)));
    return walk->code;
}

INLINE bool step_generally(struct walk *walk, const struct unwinder_step *step)
{
    if (step->code.base == BASE_UNKNOWN)
        return false;
    use_frame(walk);
    uintptr_t bases[BASE_UNKNOWN + 1] = {walk->stack, walk->frame, walk->link};
    uintptr_t stack = bases[BASE_CALLER_STACK] = evaluate(walk, bases, step->stack);
    /* A handler may run on another stack. Any other caller lies above. */
    bool interrupted = unwinder_is_signal_frame(step);
    if (!interrupted && stack < walk->stack)
        return false;
    uintptr_t code = arch_code_address((void *)evaluate(walk, bases, step->code));
    if (step->frame.loaded)
        restore_frame(walk, bases[step->frame.base] + (uintptr_t)step->frame.offset);
    else
        walk->frame = evaluate(walk, bases, step->frame);
    walk->link = interrupted ? evaluate(walk, bases, step->link) : 0;
    walk->stack = stack;
    walk->stack_unsure = step->guessed;
    walk->code = code + interrupted;
    return code;
}

INLINE bool step_out(struct walk *walk, const struct frame_rule *rule)
{
    const struct unwinder_step *step = &rule->step;
    if (!ARCH_RECORD_ENDS_FRAME && UNLIKELY(walk->stack_unsure) && step->stack.base == BASE_STACK) {
        if (!rule->plain || !step->frame.loaded)
            return step->code.base != BASE_UNKNOWN && step_generally(walk, &unwinder_guess);
        /* The frame pointer leads to this frame's record, whose place the rule knows. */
        use_frame(walk);
        walk->stack = walk->frame - (uintptr_t)(step->frame.offset + step->stack.offset);
        walk->stack_unsure = false;
    }
    return LIKELY(rule->plain) ? step_plainly(walk, step) : step_generally(walk, step);
}

/* Where our own frames end, the probe knows the stack pointer. The last of them may be a return
 * stub's, which alone has no frame record. */
INLINE void anchor(struct walk *walk, const struct frame_rule *rule)
{
    if (rule->own && (!rule->plain || rule->step.frame.loaded))
        return;
    walk->stack = walk->lane->busy - (rule->own ? (uintptr_t)rule->step.stack.offset : 0);
    walk->stack_unsure = false;
}

/* Returns a hash of the stack, and fills `stack` unless that is NULL. */
INLINE uint64_t walk_stack(struct walk walk, struct profile_stack *stack)
{
    uint32_t unloads = walk.trail->unloads;
    uint64_t hash = unloads;
    walk.trail->count = 0;
    /* In a frame record, the return address follows the caller's frame pointer. */
    depend_on(&walk, walk.frame_slot + sizeof(uintptr_t), ((const uintptr_t *)walk.frame_slot)[1]);
    for (int depth = 0, own = 0; depth < MOST_FRAMES && own < MOST_OWN_FRAMES;) {
        struct frame_rule *rule = frame_rule_for(&tables->rules, walk.code, unloads);
        if (UNLIKELY(!rule)) {
            note_failure("some are cut short: unwinding was not possible at the time");
            walk.trail->origin = NULL;
            break;
        }
        if (!ARCH_RECORD_ENDS_FRAME && walk.stack_unsure && !depth)
            anchor(&walk, rule);
        if (rule->own) {
            own++;
        } else {
            depth++;
            hash = hash_word(hash, walk.code);
            if (stack && (stack->sites[stack->depth] = frame_rule_site(rule)))
                stack->depth++;
        }
        if (!step_out(&walk, rule))
            break;
    }
    return hash;
}

static NOINLINE profile_ref intern_stack(const struct walk *start)
{
    profile_ref words[1 + MOST_FRAMES];
    struct profile_stack *stack = (struct profile_stack *)words;
    stack->depth = 0;
    walk_stack(*start, stack);
    size_t size = sizeof *stack + stack->depth * sizeof *stack->sites;
    return stack->depth ? intern_object(INTERN_STACK, stack, size, size, STORE_DETAIL) : 0;
}

static NOINLINE profile_ref find_stack(const struct walk *start)
{
    readable_refresh(start->lane);
    uint64_t hash = walk_stack(*start, NULL), check = hash >> KNOWN_BITS << 32;
    uint64_t *known = &tables->known[hash >> (64 - KNOWN_BITS)];
    uint64_t entry = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (LIKELY((entry ^ check) >> 32 == 0))
        return (profile_ref)entry;
    profile_ref ref = intern_stack(start);
    __atomic_store_n(known, check | ref, __ATOMIC_RELAXED);
    return ref;
}

/* Each address follows from the words before it, so this reads only what a walk would. */
INLINE bool still_holds(const struct stack_trail *trail)
{
    for (uint32_t i = 0; i < trail->count; i++)
        if (*trail->words[i].address != trail->words[i].value)
            return false;
    return true;
}

NOINLINE profile_ref stacks_capture(struct lane *lane, uintptr_t hint)
{
    if (UNLIKELY(!lane->trails) &&
        (!__atomic_load_n(&tables, __ATOMIC_ACQUIRE) ||
         !(lane->trails = arena_claim(sizeof *lane->trails << TRAIL_BITS))))
        return 0;
    const uintptr_t *origin = __builtin_frame_address(0);
    struct stack_trail *trail =
        &lane->trails[hash_word(hint, (uintptr_t)origin) >> (64 - TRAIL_BITS)];
    uint32_t unloads = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED);
    uint32_t epoch = __atomic_load_n(&readable_epoch, __ATOMIC_RELAXED);
    if (LIKELY(trail->origin == origin && trail->unloads == unloads &&
               trail->readable_epoch == epoch && trail->stack && still_holds(trail)))
        return trail->stack;
    /* A handler may jump out of the walk, and leave half a trail. */
    trail->stack = 0;
    SIGNAL_FENCE();
    trail->origin = origin;
    trail->unloads = unloads;
    trail->readable_epoch = epoch;
    return trail->stack =
               find_stack(&(struct walk){.code = arch_code_address(__builtin_return_address(0)),
                                         .stack = ARCH_CALL_POSITION(),
                                         .frame = *origin,
                                         .frame_slot = (uintptr_t)origin,
                                         .lane = lane,
                                         .trail = trail});
}
