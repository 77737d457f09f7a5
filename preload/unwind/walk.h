/* Walks the calling thread's stack by the modules' .eh_frame tables, or by frame pointers where
 * there are none:
 *
 *     if (unwind_from_signal(&walk, context))
 *         do
 *             use(unwind_code(&walk), walk.stack, walk.rule->is_own);
 *         while (++depth < limit && unwind_step(&walk));
 *
 * A damaged stack can lead in a circle, so the limit is needed. Async-signal-safe: it takes no
 * lock, never faults, and keeps errno and the vector registers. */
#ifndef CPROF_PRELOAD_UNWIND_WALK_H
#define CPROF_PRELOAD_UNWIND_WALK_H

#include "preload/arch/arch.h"
#include "preload/unwind/learn.h"
#include "preload/unwind/memory.h"
#include "preload/unwind/trail.h"

/* One frame's registers. */
struct unwind_registers {
    uintptr_t values[ARCH_REGISTERS];
    uint64_t known; /* a bit for each */
    bool interrupted, stack_is_unsure;
};

struct unwind_walk {
    uintptr_t code;  /* as found, so perhaps a return stub's: see unwind_code() */
    uintptr_t stack; /* the stack pointer; only a lower bound if stack_is_unsure */
    const struct unwind_rule *rule;
    bool interrupted; /* `code` is about to run, and is no return address */
    bool stack_is_unsure;

    /* The rest is private. Without frame pointers that register holds anything, so it is read from
     * `frame_slot` only when a rule needs it. */
    bool has_guessed, has_strayed;
    uintptr_t frame, frame_slot;
    struct unwind_window window;
    struct unwind_cache *cache;
    struct trail_word *trail_next, *trail_limit; /* equal if there is no trail, or none any more */
    /* Few frames depend on any other register, so those are brought up to date only then. */
    uint32_t steps_behind;
    struct unwind_registers behind, scratch;
};

/* Each of these three starts at a frame, or returns false if memory is out. */

/* At the instruction that a signal interrupted. */
bool unwind_from_signal(struct unwind_walk *walk, const ucontext_t *context);

/* At a function that made a call, from its return address and its stack and frame pointers as the
 * callee found them. The walk ends at a frame that depends on a register which it never learns. */
bool unwind_from_call(struct unwind_walk *walk, uintptr_t code, uintptr_t stack, uintptr_t frame);

bool unwind_from_stored(struct unwind_walk *walk);

/* At the calling function, which must not return while the walk goes on. */
INLINE bool unwind_from_here(struct unwind_walk *walk)
{
    arch_store_registers(walk->behind.values);
    return unwind_from_stored(walk);
}

/* The frame's code address, as it would be without cprof's return stubs. */
INLINE uintptr_t unwind_code(const struct unwind_walk *walk)
{
    return walk->interrupted ? walk->code : arch_real_site(walk->code);
}

/* Has a walk that has just begun leave a trail. */
INLINE void unwind_keep_trail(struct unwind_walk *walk, struct unwind_trail *trail)
{
    walk->trail_next = trail->words;
    walk->trail_limit = trail->words + TRAIL_WORDS;
}

/* Whether a finished walk's trail can be checked later with no risk of a fault: its words are on
 * the thread's own stack, or in frames that the tables vouch for from the first to the last. */
INLINE bool unwind_end_trail(const struct unwind_walk *walk, struct unwind_trail *trail)
{
    trail->end = walk->trail_next;
    return walk->trail_next != walk->trail_limit && walk->rule->kind != UNWIND_UNKNOWN &&
           (!walk->has_strayed || (!walk->has_guessed && walk->rule->kind == UNWIND_OUTERMOST));
}

/* The slow halves of what follows. */
bool unwind_reach(struct unwind_walk *walk, uintptr_t address);
bool unwind_step_generally(struct unwind_walk *walk);

/* 0 if it cannot be read. */
INLINE uintptr_t unwind_read(struct unwind_walk *walk, uintptr_t address)
{
    if (UNLIKELY(address - walk->window.start >= walk->window.bytes) &&
        !unwind_reach(walk, address))
        return 0;
    uintptr_t value;
    __builtin_memcpy(&value, (const void *)address, sizeof value);
    if (walk->trail_next != walk->trail_limit)
        *walk->trail_next++ = (struct trail_word){(const uintptr_t *)address, value};
    return value;
}

INLINE uintptr_t unwind_frame_pointer(struct unwind_walk *walk)
{
    if (walk->frame_slot)
        walk->frame = unwind_read(walk, walk->frame_slot);
    walk->frame_slot = 0;
    return walk->frame;
}

/* Whether the frame pointer could lead to a frame record, in memory that is known to be there. */
INLINE bool unwind_sees_record(struct unwind_walk *walk)
{
    uintptr_t record = unwind_frame_pointer(walk);
    return record % sizeof record == 0 && record >= walk->stack &&
           record - walk->window.start < walk->window.bytes;
}

INLINE const struct unwind_rule *unwind_rule_for(struct unwind_walk *walk, uintptr_t code,
                                                 bool interrupted)
{
    return rule_find(walk->cache, code, interrupted) ?: learn_rule(walk->cache, code, interrupted);
}

/* Moves to the caller, or returns false. The stack was then whole if the rule's kind is
 * UNWIND_OUTERMOST, and could not be walked just now if it is UNWIND_UNKNOWN. */
INLINE bool unwind_step(struct unwind_walk *walk)
{
    const struct unwind_rule *rule = walk->rule;
    uintptr_t cfa;
    if (LIKELY(rule->kind == UNWIND_FIXED && (ARCH_RECORD_ENDS_FRAME || !walk->stack_is_unsure))) {
        cfa = walk->stack;
    } else if (rule->kind == UNWIND_FRAMED) {
        cfa = unwind_frame_pointer(walk);
        walk->stack_is_unsure = false;
    } else if (rule->kind == UNWIND_GUESS && unwind_sees_record(walk)) {
        cfa = walk->frame;
        walk->has_guessed = true;
        walk->stack_is_unsure = !ARCH_RECORD_ENDS_FRAME;
    } else {
        return rule->kind != UNWIND_OUTERMOST && unwind_step_generally(walk);
    }
    cfa += (uintptr_t)rule->cfa.offset;
    uintptr_t code =
        arch_code_address((void *)unwind_read(walk, cfa + (uintptr_t)rule->code.offset));
    if (UNLIKELY(!code))
        return false;
    if (rule->kept[0].loads)
        walk->frame_slot = cfa + (uintptr_t)rule->kept[0].offset;
    walk->code = code;
    walk->stack = cfa;
    walk->interrupted = false;
    walk->steps_behind++;
    walk->rule = unwind_rule_for(walk, code, false);
    return true;
}

#endif
