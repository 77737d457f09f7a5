/* Frames and samples are interned, so a stack takes space only where it differs from all before it.
 * A private cache, keyed by hashes, spares most samples the index and the unwind tables. */
#include "preload/cpu/samples.h"

#include "preload/arch/signals.h"
#include "preload/history/history.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/intern.h"
#include "preload/profile/site.h"
#include "preload/python/merge.h"
#include "preload/record/frames.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"
#include "preload/unwind/walk.h"

enum {
    MOST_FRAMES = 512,
    MOST_STEPS = 8 * MOST_FRAMES,
    KNOWN_BITS = 15,
    FIRST_KNOWN = 1024,
    SHARE_OF_PROFILE = 16,
    OBJECT_BYTES =
        56, /* about what a site, a frame or an entry takes with its place in the index */
};

/* How many quarters of the samples' share may be taken, for something new of each kind to be added.
 * Whatever is in the profile already can always be used. */
enum need { NEED_STACK = 3, NEED_FUNCTION = 4, NEED_TOTAL = 0 /* any number */ };

/* Each address is one past the code that it names. */
struct sampled_stack {
    uintptr_t codes[MOST_FRAMES]; /* innermost first */
    size_t depth;
    bool ends_in_own, is_whole;
};

static uint64_t *taken_bytes; /* in the section */

/* Refs, each below 32 bits of a hash whose top bits choose the entry. Most processes need few,
 * and so keep to the first pages. */
static uint64_t *known;
static uint32_t known_count;

bool samples_start(void)
{
    struct profile_section *section = intern_section(PROFILE_SECTION_CPU, sizeof *taken_bytes);
    taken_bytes = section ? section->data : NULL;
    return section;
}

static bool has_room(enum need need)
{
    uint64_t quarter = mapping_store.limit_bytes / SHARE_OF_PROFILE / 4;
    return need == NEED_TOTAL ||
           (SHARED(*taken_bytes) < need * quarter && !mapping_is_nearly_full());
}

static void charge(unsigned objects)
{
    __atomic_fetch_add(taken_bytes, (uint64_t)objects * OBJECT_BYTES, __ATOMIC_RELAXED);
}

enum known_kind { KNOWN_SITE, KNOWN_FUNCTION, KNOWN_FRAME };

/* It changes when an address may have come to mean something else. */
static uint64_t hash_of(enum known_kind kind, uint64_t first, uint64_t second)
{
    uint64_t seed = (uint64_t)__atomic_load_n(&site_unloads, __ATOMIC_RELAXED) << 2 | kind;
    return hash_word(hash_word(hash_word(hash_word(1, seed), first), second), 0);
}

static uint64_t *known_entry(uint64_t hash)
{
    size_t index = hash >> (64 - KNOWN_BITS);
    bool are_few = __atomic_load_n(&known_count, __ATOMIC_RELAXED) < FIRST_KNOWN / 2;
    return &known[are_few ? index % FIRST_KNOWN : index];
}

static bool recall(uint64_t hash, profile_ref *ref)
{
    uint64_t entry = __atomic_load_n(known_entry(hash), __ATOMIC_RELAXED);
    *ref = (profile_ref)entry;
    return entry && entry >> 32 == (uint32_t)(hash >> KNOWN_BITS);
}

static profile_ref remember(uint64_t hash, profile_ref ref)
{
    if (__atomic_add_fetch(&known_count, 1, __ATOMIC_RELAXED) == FIRST_KNOWN / 2)
        arena_populate(known, sizeof *known << KNOWN_BITS);
    __atomic_store_n(known_entry(hash), hash >> KNOWN_BITS << 32 | ref, __ATOMIC_RELAXED);
    return ref;
}

static profile_ref site_of(uintptr_t code)
{
    uint64_t hash = hash_of(KNOWN_SITE, code, 0);
    profile_ref ref;
    return recall(hash, &ref) ? ref : remember(hash, site_intern(code, NULL));
}

static profile_ref function_of(uintptr_t code)
{
    uint64_t hash = hash_of(KNOWN_FUNCTION, code, 0);
    profile_ref ref;
    if (recall(hash, &ref))
        return ref;
    uintptr_t start = learn_function_start(code - 1);
    return remember(hash, start ? site_of(start + 1) : 0);
}

/* 0 if it is new and there is no room. `code` is 0 for a frame with no site. */
static profile_ref frame_of(profile_ref caller, uintptr_t code, enum cpu_frame_kind kind,
                            enum need need)
{
    uint64_t hash = hash_of(KNOWN_FRAME, code, (uint64_t)caller << 32 | kind);
    profile_ref ref;
    if (recall(hash, &ref))
        return ref;
    if (!has_room(need))
        return 0;
    struct profile_cpu_frame key = {caller, code ? site_of(code) : 0, code ? function_of(code) : 0,
                                    kind};
    if (code && !key.site)
        return 0;
    uint64_t used = SHARED(mapping_store.header->used_bytes);
    ref = intern_object(INTERN_CPU_FRAME, &key, sizeof key, sizeof key, STORE_DETAIL);
    /* Most new frames bring a new site. */
    if ((uint64_t)ref * PROFILE_REF_UNIT >= used)
        charge(2);
    return remember(hash, ref);
}

/* Another signal that came at the same tick, such as a profiler's own, has a handler that has not
 * run yet. The time is that of the code which both have interrupted. */
static bool start_walk(struct unwind_walk *walk, const ucontext_t *context)
{
    if (!unwind_from_signal(walk, context))
        return false;
    uintptr_t entry = walk->stack;
    bool is_stacked = unwind_step(walk) && walk->rule->kind == UNWIND_SIGNAL &&
                      walk->stack == entry + ARCH_CALL_BYTES && unwind_step(walk);
    return is_stacked || unwind_from_signal(walk, context);
}

/* The wrappers between the program and libc are left out. While `is_probing`, what cprof has called
 * is left out too, unless a signal handler has interrupted it. */
static void walk_stack(struct sampled_stack *stack, const ucontext_t *context, bool is_probing)
{
    struct unwind_walk walk;
    stack->depth = stack->ends_in_own = stack->is_whole = 0;
    if (!start_walk(&walk, context))
        return;
    struct python_merge merge;
    bool in_python = python_running && python_merge_begin_sample(&merge, stack->codes, MOST_FRAMES);
    int steps = 0;
    do {
        uintptr_t code = unwind_code(&walk) + walk.interrupted;
        is_probing &= walk.rule->kind != UNWIND_SIGNAL;
        if (!walk.rule->is_own && in_python) {
            python_merge_native(&merge, code, walk.stack);
            stack->depth = merge.depth;
        } else if (!walk.rule->is_own) {
            stack->codes[stack->depth++] = code;
        } else if (!steps || is_probing) {
            stack->codes[0] = code;
            stack->depth = stack->ends_in_own = 1;
            merge.depth = merge.kept = 1;
            is_probing = false;
        }
    } while (stack->depth < MOST_FRAMES && ++steps < MOST_STEPS && unwind_step(&walk));
    if (in_python)
        stack->depth = python_merge_end(&merge);
    stack->is_whole = walk.rule->kind == UNWIND_OUTERMOST;
}

static enum cpu_frame_kind kind_at(const struct sampled_stack *stack, size_t index)
{
    return !index && stack->ends_in_own ? CPU_FRAME_OWN : CPU_FRAME_NATIVE;
}

static profile_ref whole_stack(const struct sampled_stack *stack)
{
    profile_ref frame = stack->is_whole ? 0 : frame_of(0, 0, CPU_FRAME_CUT, NEED_TOTAL);
    for (size_t i = stack->depth; i--;)
        if (!(frame = frame_of(frame, stack->codes[i], kind_at(stack, i), NEED_STACK)))
            break;
    return frame;
}

static profile_ref function_alone(const struct sampled_stack *stack)
{
    profile_ref cut = frame_of(0, 0, CPU_FRAME_CUT, NEED_TOTAL);
    if (!cut || !stack->depth)
        return 0;
    uintptr_t start = learn_function_start(stack->codes[0] - 1);
    return frame_of(cut, start ? start + 1 : stack->codes[0], kind_at(stack, 0), NEED_FUNCTION);
}

/* The innermost call or annotation that is still open at `position`. The sample may have come at
 * any point of a probe, so a frame can be empty, and the frames on the move. */
static profile_ref open_record(const struct lane *lane, uintptr_t position)
{
    if ((size_t)(lane->top - lane->frames) >= lane->frame_capacity)
        return 0;
    for (const struct profile_frame *frame = lane->top; frame > lane->frames; frame--) {
        uint64_t began = SHARED(frame->stack_pointer);
        profile_ref record = SHARED(frame->record);
        if (record && (began & FRAME_FLOATING || !lane_is_over(began, position)))
            return record;
    }
    return 0;
}

static bool count(struct lane *lane, struct profile_cpu_samples key, enum need need,
                  uint64_t cpu_ns)
{
    profile_ref ref =
        intern_object(INTERN_CPU_SAMPLES, &key, offsetof(struct profile_cpu_samples, next),
                      has_room(need) ? sizeof key : 0, STORE_DETAIL);
    if (!ref)
        return false;
    history_advance(lane, HISTORY_CPU, clock_now());
    if (history_is_kept(lane, HISTORY_CPU))
        history_touch(lane, HISTORY_CPU, ref);
    struct profile_cpu_samples *samples = mapping_at(ref);
    samples->cpu_ns += cpu_ns;
    if (!samples->count++) {
        charge(1);
        samples->next = lane->thread->cpu_samples;
        /* Pairs with a reader's acquire of the list: a listed entry has its key. */
        __atomic_store_n(&lane->thread->cpu_samples, ref, __ATOMIC_RELEASE);
    }
    return true;
}

void samples_add(struct lane *lane, const ucontext_t *context, uint64_t cpu_ns)
{
    if (!arena_once(&known, sizeof *known << KNOWN_BITS)) {
        gap_note(GAP_UNSAMPLED_CPU, "CPU samples", "out of memory");
        return;
    }
    struct sampled_stack stack;
    walk_stack(&stack, context, lane->busy || lane_locals.guard);
    struct profile_cpu_samples key = {
        .thread = mapping_ref(lane->thread),
        .frame = whole_stack(&stack),
        .record = open_record(lane, arch_context_register(context, ARCH_STACK_REGISTER))};
    if (key.frame && count(lane, key, NEED_STACK, cpu_ns))
        return;
    gap_note(GAP_FOLDED_DETAIL, "CPU samples",
             "their share of the profile is full, so new stacks keep their innermost function at "
             "most; raise CPROF_MAX_SIZE");
    key.frame = function_alone(&stack);
    if (key.frame && count(lane, key, NEED_FUNCTION, cpu_ns))
        return;
    key.frame = 0;
    count(lane, key, NEED_TOTAL, cpu_ns);
}
