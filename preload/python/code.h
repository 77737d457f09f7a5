/* Names an instruction of a code object as a site in the profile. Each answer is worked out once in
 * the object's life, and after that the object is not read. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_CODE_H
#define CPROF_PRELOAD_PYTHON_CODE_H

#include "common/format/format.h"
#include "preload/python/known.h"
#include "preload/python/lives.h"

/* A profile_site's ref, with one of these above it; or 0 for no frame that a user should see. The
 * ref is 0 if the profile is full. */
typedef uint64_t python_place;
#define PYTHON_IN_LIBRARY (1UL << 32) /* its calls belong to its caller */
#define PYTHON_IN_USERS (1UL << 33)

/* A string object as a profile_text; 0 if it is none, or the profile is full. */
profile_ref python_text(struct peek peek, uintptr_t string);

/* These stand for an instruction's offset, where none is meant. */
#define PYTHON_WHOLE_FUNCTION (1UL << 32)
#define PYTHON_OWNER_ALONE (2UL << 32)

INLINE uint64_t python_question(uintptr_t code, uint64_t life, uint64_t offset)
{
    return known_mix(known_mix(known_mix(0, code), life), offset);
}

/* The slow half of python_place_at(). */
python_place python_place_learn(struct peek peek, uintptr_t code, uint64_t offset);

/* Here and below, `code` may be any address, and the answer is 0 unless it is a live code object.
 */
INLINE python_place python_place_at(struct peek peek, uintptr_t code, uint64_t offset)
{
    python_place place =
        known_recall(peek.python, python_question(code, python_life(code), offset));
    return LIKELY(place) ? place : python_place_learn(peek, code, offset);
}

/* The place of an instruction, which is given as a frame holds it. */
INLINE python_place python_place_of(struct peek peek, uintptr_t code, uintptr_t instruction)
{
    const struct python_layout *layout = &peek.python->layout;
    uint64_t offset = layout->code_instructions ? instruction - code - layout->code_instructions
                      : (int32_t)instruction < 0
                          ? 0
                          : (uint32_t)instruction * layout->instruction_bytes;
    return offset <= UINT32_MAX ? python_place_at(peek, code, offset) : 0;
}

/* The place of the function's first line. */
INLINE python_place python_function(struct peek peek, uintptr_t code)
{
    return python_place_at(peek, code, PYTHON_WHOLE_FUNCTION);
}

/* PYTHON_IN_LIBRARY or PYTHON_IN_USERS, with no ref: it stores nothing in the profile. */
INLINE python_place python_owner(struct peek peek, uintptr_t code)
{
    return python_place_at(peek, code, PYTHON_OWNER_ALONE);
}

#endif
