/* The words of the interpreter's that decided whose line a call was. While they stay as they are,
 * the answer is the same; and comparing them takes loads that do not wait for each other. Each
 * address follows from the words before it, so a comparison reads only what a walk would.
 *
 * A lane keeps its latest trails, until their pages are in doubt. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_TRAILS_H
#define CPROF_PRELOAD_PYTHON_TRAILS_H

#include "preload/python/frames.h"
#include "preload/unwind/trail.h"

enum { PYTHON_TRAIL_SLOT_BITS = 6, PYTHON_TRAIL_BYTES = 24 << 10 };

struct python_trail {
    uintptr_t state; /* the thread's */
    profile_ref site, via;
    const struct python_trail *older; /* of the same slot */
    struct trail_word words[];        /* the last stands for `state`, and never holds */
};

struct python_trails {
    bool in_use; /* so that a signal handler leaves them alone */
    uint32_t used_bytes;
    pthread_key_t key;                 /* of the thread's state */
    uint64_t age;                      /* as in struct peek */
    const struct python_trail *latest; /* NULL, or the last that was found or kept */
    const struct python_trail *slots[1 << PYTHON_TRAIL_SLOT_BITS];
    _Alignas(struct python_trail) char room[PYTHON_TRAIL_BYTES];
};

/* A trail that is being written. All zero, it takes nothing down. */
struct python_notes {
    struct trail_word *next, *end;
};

/* The trails must be of the present age. */
INLINE bool python_trail_holds(const struct python_trail *trail, uintptr_t state)
{
    return LIKELY(trail->state == state) &&
           trail_first_change(trail->words)->address == &trail->state;
}

/* Makes `latest` a trail that holds, or returns false. Here and below, `frames` has just begun. */
bool python_trails_find(struct python_trails *trails, const struct python_frames *frames);

/* Begins a trail with the way to the innermost frame. */
struct python_notes python_trails_open(struct python_trails *trails,
                                       const struct python_frames *frames);

/* Ends it, and makes it the latest, unless it has run out of room. */
void python_trails_keep(struct python_trails *trails, const struct python_frames *frames,
                        struct python_notes notes, profile_ref site, profile_ref via);

/* Takes down the word that holds a readable address. */
INLINE void python_note(struct python_notes *notes, uintptr_t address)
{
    address &= -sizeof address;
    if (LIKELY(notes->next != notes->end))
        *notes->next++ = (struct trail_word){(const uintptr_t *)address, peek_word(address)};
}

/* These take down what tells a live code object from any other at its address: the first enough for
 * its file, and the second for its places. */
void python_note_file(struct python_notes *notes, struct peek peek, uintptr_t code);
void python_note_code(struct python_notes *notes, struct peek peek, uintptr_t code, bool is_users);

#endif
