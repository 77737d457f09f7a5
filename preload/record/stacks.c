/* A stack is found in the first of three ways that works: a recent walk of the thread from the
 * same place read the same words; a new walk's hash is known; or the sites are interned. */
#include "preload/record/stacks.h"

#include "preload/profile/gap.h"
#include "preload/profile/intern.h"
#include "preload/profile/log.h"
#include "preload/profile/run_settings.h"
#include "preload/profile/site.h"
#include "preload/python/merge.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/lane.h"
#include "preload/unwind/walk.h"

enum { MOST_FRAMES = 128, MOST_OWN_FRAMES = 128, KNOWN_BITS = 16, TRAIL_BITS = 7 };
enum { TRAIL_WAYS = 4 }; /* or two busy places that share an entry would walk at every call */
enum { MOST_PYTHON_STEPS = 8 * MOST_FRAMES }; /* most of which are left out */

/* The refs of stacks and of sites, each below 32 bits of a hash whose top bits choose the entry. */
static uint64_t *known;

struct stack_trail {
    const void *origin; /* the frame of stacks_capture() */
    uintptr_t hint;
    uint32_t memory_changes;
    profile_ref stack; /* 0 if the trail is of no use */
    struct unwind_trail words;
};

/* A lane's own, so that a walk takes little of the program's stack. */
struct stack_walker {
    struct unwind_walk walk;
    struct python_merge merge;
    uintptr_t codes[MOST_FRAMES];
    uint32_t replacements;
    struct stack_trail trails[(1 << TRAIL_BITS) + TRAIL_WAYS - 1];
};

static void note_failure(const char *cause)
{
    gap_note(GAP_FOLDED_DETAIL, "stacks", cause);
}

void stacks_start(void)
{
    if ((run_settings.stacks_ns == SETTINGS_NO_STACKS && !run_settings.heap) ||
        (rule_cache() && arena_once(&known, sizeof *known << KNOWN_BITS)))
        return;
    log_line(LOG_PROBLEMS, "no stacks: out of memory");
    note_failure("out of memory");
}

INLINE bool recall(uint64_t hash, profile_ref *ref)
{
    uint64_t entry = __atomic_load_n(&known[hash >> (64 - KNOWN_BITS)], __ATOMIC_RELAXED);
    *ref = (profile_ref)entry;
    return entry >> 32 == (uint32_t)(hash >> KNOWN_BITS);
}

static profile_ref remember(uint64_t hash, profile_ref ref)
{
    __atomic_store_n(&known[hash >> (64 - KNOWN_BITS)], hash >> KNOWN_BITS << 32 | ref,
                     __ATOMIC_RELAXED);
    return ref;
}

/* `seed` changes when an address may have come to mean something else. */
static profile_ref intern_stack(const uintptr_t *codes, size_t depth, uint64_t seed)
{
    profile_ref words[1 + MOST_FRAMES];
    struct profile_stack *stack = (struct profile_stack *)words;
    stack->depth = 0;
    for (size_t i = 0; i < depth; i++) {
        uint64_t hash = hash_word(hash_word(~seed, codes[i]), 0);
        profile_ref site;
        if (!recall(hash, &site))
            site = remember(hash, site_intern(arch_real_site(codes[i]), NULL));
        if (site)
            stack->sites[stack->depth++] = site;
    }
    size_t size = sizeof *stack + stack->depth * sizeof *stack->sites;
    return stack->depth ? intern_object(INTERN_STACK, stack, size, size, STORE_DETAIL) : 0;
}

/* A rotation takes fewer instructions than hash_word()'s fold, and this runs for each frame. */
INLINE uint64_t hash_frame(uint64_t hash, uintptr_t code)
{
    return ((hash << 32 | hash >> 32) ^ code) * 0x9e3779b97f4a7c15U;
}

/* The stack in the walker's codes, once the walk has ended. */
INLINE profile_ref stack_of(struct stack_walker *walker, size_t depth, uint64_t seed, uint64_t hash)
{
    if (UNLIKELY(walker->walk.rule->kind == UNWIND_UNKNOWN))
        ON_SIDE_STACK(note_failure, "some are cut short: unwinding was not possible at the time");
    profile_ref ref;
    if (LIKELY(recall(hash, &ref)))
        return ref;
    return remember(hash, ON_SIDE_STACK(intern_stack, walker->codes, depth, seed));
}

static NOINLINE profile_ref find_stack(struct stack_walker *walker)
{
    struct unwind_walk *walk = &walker->walk;
    uint64_t seed = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED), hash = seed;
    size_t depth = 0;
    for (int own = 0; unwind_step(walk);) {
        if (walk->rule->is_own) {
            if (++own == MOST_OWN_FRAMES)
                break;
            continue;
        }
        /* A site is named by the byte before it, as a return address is. */
        hash = hash_frame(hash, walker->codes[depth] = walk->code + walk->interrupted);
        if (++depth == MOST_FRAMES)
            break;
    }
    return stack_of(walker, depth, seed, hash);
}

/* It leaves no trail, as the same machine frames can be running any Python. */
static NOINLINE profile_ref find_python_stack(struct stack_walker *walker)
{
    struct unwind_walk *walk = &walker->walk;
    if (!unwind_from_here(walk))
        return 0;
    for (int steps = 0; steps < MOST_PYTHON_STEPS && unwind_step(walk); steps++)
        if (!walk->rule->is_own &&
            !python_merge_native(&walker->merge, unwind_code(walk) + walk->interrupted,
                                 walk->stack))
            break;
    size_t depth = python_merge_end(&walker->merge);
    uint64_t seed = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED), hash = seed;
    for (size_t i = 0; i < depth; i++)
        hash = hash_frame(hash, walker->codes[i]);
    return stack_of(walker, depth, seed, hash);
}

static struct stack_trail *trail_to_replace(struct stack_walker *walker, struct stack_trail *ways)
{
    for (struct stack_trail *trail = ways; trail < ways + TRAIL_WAYS; trail++)
        if (!trail->stack)
            return trail;
    return &ways[walker->replacements++ % TRAIL_WAYS];
}

NOINLINE profile_ref stacks_capture(struct lane *lane, uintptr_t hint)
{
    if (UNLIKELY(!lane->walker) &&
        (!arena_peek(&known) || !(lane->walker = arena_claim(sizeof *lane->walker))))
        return 0;
    struct stack_walker *walker = lane->walker;
    if (UNLIKELY(python_running) && python_merge_begin(&walker->merge, walker->codes, MOST_FRAMES))
        return find_python_stack(walker);
    /* This makes the function keep a frame pointer, so the origin fixes both usual registers. */
    const void *origin = __builtin_frame_address(0);
    struct stack_trail *ways =
        &walker->trails[hash_word(hint, (uintptr_t)origin) >> (64 - TRAIL_BITS)];
    uint32_t changes = __atomic_load_n(&unwind_memory_changes, __ATOMIC_RELAXED);
    for (const struct stack_trail *trail = ways; trail < ways + TRAIL_WAYS; trail++)
        if (LIKELY(trail->origin == origin && trail->hint == hint &&
                   trail->memory_changes == changes && trail->stack && trail_holds(&trail->words)))
            return trail->stack;
    struct stack_trail *trail = trail_to_replace(walker, ways);
    /* A handler may jump out of the walk, and leave half a trail. */
    trail->stack = 0;
    SIGNAL_FENCE();
    trail->origin = origin;
    trail->hint = hint;
    trail->memory_changes = changes;
    if (!unwind_from_here(&walker->walk))
        return 0;
    unwind_keep_trail(&walker->walk, &trail->words);
    profile_ref stack = find_stack(walker);
    if (unwind_end_trail(&walker->walk, &trail->words))
        trail->stack = stack;
    return stack;
}
