/* The words of the interpreter's that decided whose line a call was. While they stay as they are,
 * the answer is the same; and comparing them takes loads that do not wait for each other. Each
 * address follows from the words before it, so a comparison reads only what a walk would.
 *
 * None is a word of a code object: a lane keeps its latest trails only until a known one dies, or
 * their pages are in doubt. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_TRAILS_H
#define CPROF_PRELOAD_PYTHON_TRAILS_H

#include "preload/python/frames.h"
#include "preload/unwind/trail.h"

enum { PYTHON_TRAIL_SLOT_BITS = 7, PYTHON_TRAIL_BYTES = 24 << 10 };

struct python_caller {
    profile_ref site; /* the user's innermost frame, else the innermost; 0 outside Python */
    profile_ref via;  /* the library's function that the site called, or 0 */
};

struct python_trail {
    uintptr_t state; /* the thread's */
    struct python_caller caller;
    const struct python_trail *older; /* of the same slot */
    struct trail_word words[];        /* the last stands for `state`, and never holds */
};

struct python_trails {
    uint32_t used_bytes;
    uint32_t stamp; /* python_trails_stamp(), from before the first was made */
    const struct python_trail *slots[1 << PYTHON_TRAIL_SLOT_BITS];
    _Alignas(struct python_trail) char room[PYTHON_TRAIL_BYTES];
};

/* A trail that is being written. All zero, it takes nothing down. */
struct python_notes {
    struct trail_word *next, *end;
};

/* Trails may be followed while this stays the same. */
INLINE uint32_t python_trails_stamp(void)
{
    /* Pairs with the release in python_life_end(). */
    return peek_changes() + __atomic_load_n(&python_deaths, __ATOMIC_ACQUIRE);
}

/* It must have the present stamp, and the thread's state. */
INLINE bool python_trail_holds(const struct python_trail *trail)
{
    return trail_first_change(trail->words)->address == &trail->state;
}

/* Drops them all, unless they have the present stamp. Call it before the frames are begun. */
void python_trails_refresh(struct python_trails *trails);

/* One that holds, or NULL. Here and below, `frames` has just begun. */
const struct python_trail *python_trails_find(struct python_trails *trails,
                                              const struct python_frames *frames);

/* Begins a trail with the way to the innermost frame. */
struct python_notes python_trails_open(struct python_trails *trails,
                                       const struct python_frames *frames);

/* Ends it and gives it, unless it has run out of room. */
const struct python_trail *python_trails_keep(struct python_trails *trails,
                                              const struct python_frames *frames,
                                              struct python_notes notes,
                                              struct python_caller caller);

/* Takes down the word that holds a readable address. */
INLINE void python_note(struct python_notes *notes, uintptr_t address)
{
    address &= -sizeof address;
    if (LIKELY(notes->next != notes->end))
        *notes->next++ = (struct trail_word){(const uintptr_t *)address, peek_word(address)};
}

#endif
