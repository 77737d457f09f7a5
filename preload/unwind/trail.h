/* The words that decided a walk. While they stay as they are, a walk from the same registers would
 * find the same frames; and comparing them takes loads that do not wait for each other. */
#ifndef CPROF_PRELOAD_UNWIND_TRAIL_H
#define CPROF_PRELOAD_UNWIND_TRAIL_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

enum { TRAIL_WORDS = 142 };

struct trail_word {
    const uintptr_t *address;
    uintptr_t value;
};

struct unwind_trail {
    const struct trail_word *end;
    struct trail_word words[TRAIL_WORDS];
};

/* Each address follows from the words before it, so this reads only what a walk would. The trail
 * must have passed unwind_end_trail(), and unwind_memory_changes be as it was then. */
INLINE bool trail_holds(const struct unwind_trail *trail)
{
    for (const struct trail_word *word = trail->words; word < trail->end; word++)
        if (*word->address != word->value)
            return false;
    return true;
}

/* The first word that has changed, of a list whose last is one that never holds. */
INLINE const struct trail_word *trail_first_change(const struct trail_word *word)
{
#pragma GCC unroll 4
    while (LIKELY(*word->address == word->value))
        word++;
    return word;
}

#endif
