/* The keys of frequent walks, each with the words of the stack that decided it. Each step of a walk
 * waits for the one before, but the words can all be compared at once. Each address follows from
 * the words before it, so that reads only what a walk would. Lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_THROUGH_SHORTCUT_H
#define CPROF_PRELOAD_THROUGH_SHORTCUT_H

#include "preload/through/steps.h"
#include "preload/unwind/trail.h"

/* It never changes once it is listed. */
struct shortcut {
    uintptr_t site, position;
    uintptr_t frame; /* 0 if the walk did not need the call's frame pointer */
    uint64_t key;
    struct trail_word words[]; /* the last stands for `site`, and never holds */
};

enum { SHORTCUT_SLOT_BITS = 9 };
extern HIDDEN const struct shortcut *shortcut_slots[1 << SHORTCUT_SLOT_BITS];
extern HIDDEN THREAD_LOCAL int32_t shortcut_walks_left;

/* The position tells apart most of the lines that reach one site, and all of the threads. */
INLINE const struct shortcut **shortcut_slot(uintptr_t site, uintptr_t position)
{
    return &shortcut_slots[step_hash(site + position) >> (64 - SHORTCUT_SLOT_BITS)];
}

/* 0 if there is none that holds. */
INLINE uint64_t shortcut_key(uintptr_t site, uintptr_t position, uintptr_t frame)
{
    /* Pairs with the release in shortcut_make(). */
    const struct shortcut *found = __atomic_load_n(shortcut_slot(site, position), __ATOMIC_ACQUIRE);
    if (UNLIKELY(!found || found->site != site || found->position != position ||
                 (found->frame && found->frame != frame)))
        return 0;
    return LIKELY(trail_first_change(found->words)->address == &found->site) ? found->key : 0;
}

/* Counts a walk. Only a sample of them get shortcuts, so the frequent ones come first. */
INLINE bool shortcut_is_due(void)
{
    return --shortcut_walks_left < 0;
}

/* For a walk that has just reached the user's frame, or the last. Returns `key`, so that it can be
 * a tail call. */
uint64_t shortcut_make(uintptr_t site, uintptr_t position, uintptr_t frame, uint64_t key);

/* Call when a step or its salt has changed. */
void shortcuts_forget(void);

#endif
