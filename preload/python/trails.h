/* The words of the interpreter's that decided whose line a call was. While they stay as they are,
 * the answer is the same; and comparing them takes loads that do not wait for each other. Each
 * address follows from the words before it, so a comparison reads only what a walk would.
 *
 * None is a word of a code object: a lane keeps its trails only until any dies, or their
 * pages are in doubt. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_TRAILS_H
#define CPROF_PRELOAD_PYTHON_TRAILS_H

#include "preload/python/frames.h"
#include "preload/unwind/trail.h"

enum { PYTHON_TRAIL_SLOT_BITS = 8, PYTHON_PASSED_BITS = 5, PYTHON_TRAIL_WORDS = 1536 };

struct python_caller {
    profile_ref site; /* the user's innermost frame, else the innermost; 0 outside Python */
    profile_ref via;  /* the library's function that the site called, or 0 */
};

struct python_trail {
    uintptr_t sequel; /* the `first_word` of the trail that last came next, or its own; never 0 */
    struct python_caller caller;
    struct trail_word words[]; /* the last asks for 0 in `sequel` */
};

/* All are of one thread state and one stamp. */
struct python_trails {
    uint32_t used_words;
    uint16_t slots[1 << PYTHON_TRAIL_SLOT_BITS]; /* a trail's `first_word` in `room`, or 0 */
    uintptr_t passed[1 << PYTHON_PASSED_BITS];   /* code of the library's that they have passed */
    struct trail_word room[PYTHON_TRAIL_WORDS];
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

/* The first of its words that has changed, or NULL if it holds. */
INLINE const struct trail_word *python_trail_change(const struct python_trail *trail)
{
    const struct trail_word *word = trail_first_change(trail->words);
    return word->address == &trail->sequel ? NULL : word;
}

/* Gives a trail that holds, from the word at which the `last` did not. Failing that it gives NULL,
 * and sets *slot to where a new one would be found. */
const struct python_trail *python_trails_find(struct python_trails *trails,
                                              const struct python_trail *last,
                                              const struct trail_word *changed, uint16_t **slot);

void python_trails_drop(struct python_trails *trails);

/* Whether another trail is sure of its room. */
bool python_trails_have_room(const struct python_trails *trails);

/* Begins a trail with the way to the innermost frame. `frames` has just begun. */
struct python_notes python_trails_open(struct python_trails *trails,
                                       const struct python_frames *frames);

/* Ends it and gives it, unless it has grown too long. `slot` may be NULL. */
const struct python_trail *python_trails_keep(struct python_trails *trails,
                                              struct python_notes notes,
                                              struct python_caller caller, uint16_t *slot);

/* Takes down the word that holds a readable address. */
INLINE void python_note(struct python_notes *notes, uintptr_t address)
{
    address &= -sizeof address;
    if (LIKELY(notes->next != notes->end))
        *notes->next++ = (struct trail_word){(const uintptr_t *)address, peek_word(address)};
}

#endif
