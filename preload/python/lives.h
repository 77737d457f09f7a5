/* Tells a code object from the others that have had its address, without reading it.
 *
 * The code type's destructor is pointed at a function of ours, which counts the death and jumps to
 * the interpreter's own. That is the one word of the interpreter's that cprof writes. So whatever
 * has been learnt of a code object holds for as long as its `life` is the same number.
 * Lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_LIVES_H
#define CPROF_PRELOAD_PYTHON_LIVES_H

#include "preload/python/peek.h"

enum { PYTHON_LIFE_BITS = 13 };

/* Counts of deaths. Many addresses share each, so a life may also seem to end early. */
extern HIDDEN uint32_t python_lives[1 << PYTHON_LIFE_BITS];

/* Rises when any life has ended. */
extern HIDDEN uint32_t python_deaths;

/* Rises when deaths may have gone unseen, which ends all lives. */
extern HIDDEN uint32_t python_era;

/* Whether this era began without our destructor, and so must end even if that is back. */
extern HIDDEN bool python_era_is_blind;

INLINE uint32_t *python_life_count(uintptr_t code)
{
    return &python_lives[code * 0x9e3779b97f4a7c15U >> (64 - PYTHON_LIFE_BITS)];
}

/* Of any address. To remember something under it, call this, then python_is_live(), then read. */
INLINE uint64_t python_life(uintptr_t code)
{
    /* Pairs with the release in python_life_end(): what has died is seen to have no references. */
    return (uint64_t)__atomic_load_n(&python_era, __ATOMIC_RELAXED) << 32 |
           __atomic_load_n(python_life_count(code), __ATOMIC_ACQUIRE);
}

/* Whether it is a code object whose fields can be read. */
bool python_is_live(struct peek peek, uintptr_t code);

/* Stands in for the destructor. */
HIDDEN void python_life_end(uintptr_t code);

INLINE uintptr_t python_destructor_slot(const struct python_interpreter *python)
{
    return python->code_type + PYTHON_TYPE_DESTRUCTOR;
}

/* The slow half of python_lives_follow(). */
void python_lives_begin_era(struct peek peek);

/* Call before lives are relied on. While another tool has the destructor, each call ends them. */
INLINE void python_lives_follow(struct peek peek)
{
    if (UNLIKELY(peek_pointer(peek, python_destructor_slot(peek.python)) !=
                     (uintptr_t)python_life_end ||
                 __atomic_load_n(&python_era_is_blind, __ATOMIC_RELAXED)))
        python_lives_begin_era(peek);
}

/* Gives the destructor back, for the rest of this attachment. */
void python_lives_leave(void);

#endif
