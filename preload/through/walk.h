/* Follows steps up the stack of a call that is still open. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THROUGH_WALK_H
#define CPROF_PRELOAD_THROUGH_WALK_H

#include "preload/arch/arch.h"
#include "preload/through/steps.h"

enum { LARGEST_FRAME_BYTES = 1 << 20 };

/* It makes no call and learns nothing, so that it lives in registers. */
struct walk {
    struct step *step; /* step_none if `code` has none yet */
    enum step_kind kind;
    bool may_presume;             /* it wants only a key, and so may end at step_presumed */
    uintptr_t code, stack, frame; /* the frame pointer is 0 while unknown */
};

INLINE void arrive(struct walk *walk, struct step *step)
{
    walk->step = step ?: &step_none;
    walk->kind = step_kind(walk->step);
}

INLINE uintptr_t cfa_of(const struct walk *walk)
{
    return (walk->kind == STEP_FRAMED ? walk->frame : walk->stack) +
           (uintptr_t)walk->step->cfa_offset;
}

INLINE void restore_frame_pointer(struct walk *walk, uintptr_t cfa)
{
    if (walk->step->frame_offset)
        walk->frame = *(const uintptr_t *)(cfa + (uintptr_t)walk->step->frame_offset);
}

/* Moves from a STEP_FIXED or STEP_FRAMED to its caller, or returns false. Guessing the caller lets
 * the processor go on without waiting for the stack's word or for a search. */
INLINE bool advance(struct walk *walk)
{
    struct step *step = walk->step;
    uintptr_t cfa = cfa_of(walk);
    if (walk->kind == STEP_FRAMED && UNLIKELY(cfa - walk->stack - 1 >= LARGEST_FRAME_BYTES))
        return false;
    walk->code = arch_code_address(*(void **)(cfa + (uintptr_t)step->code_offset));
    restore_frame_pointer(walk, cfa);
    walk->stack = cfa;
    /* The acquire and the release pair with each other, in different threads. */
    struct step *usual = __atomic_load_n(&step->usual_caller, __ATOMIC_ACQUIRE), *caller = usual;
    if (UNLIKELY(usual->code != walk->code)) {
        caller = walk->may_presume && usual != &step_none && step_may_be_presumed(walk->code)
                     ? &step_presumed
                     : step_find(walk->code) ?: &step_none;
        if (usual == &step_none)
            __atomic_store_n(&step->usual_caller, caller, __ATOMIC_RELEASE);
    }
    walk->step = caller;
    walk->kind = step_kind(caller);
    return true;
}

#endif
