/* Names an instruction of a code object as a site in the profile. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_CODE_H
#define CPROF_PRELOAD_PYTHON_CODE_H

#include "common/format/format.h"
#include "preload/python/known.h"
#include "preload/python/peek.h"

/* A profile_site's ref, with one of these above it; or 0 for no frame that a user should see. The
 * ref is 0 if the profile is full. */
typedef uint64_t python_place;
#define PYTHON_IN_LIBRARY (1UL << 32) /* its calls belong to its caller */
#define PYTHON_IN_USERS (1UL << 33)

/* A string object as a profile_text; 0 if it is none, or the profile is full. */
profile_ref python_text(struct peek peek, uintptr_t string);

/* The slow half of python_place_of(). */
python_place python_place_by_contents(struct peek peek, uintptr_t code, size_t offset,
                                      uint64_t hash);

/* The place of an instruction, which is given as a frame holds it. */
INLINE python_place python_place_of(struct peek peek, uintptr_t code, uintptr_t instruction)
{
    const struct python_layout *layout = &peek.python->layout;
    /* A count of 0 is that of an object which is being taken apart. */
    if (!peek_holds(peek, code, layout->code_instructions ?: layout->code_lines + sizeof code) ||
        peek_word(code + PYTHON_OBJECT_TYPE) != peek.python->code_type || !peek_word(code))
        return 0;
    size_t offset;
    uint64_t hash = known_mix(code, peek_word(code + layout->code_lines));
    if (layout->code_instructions) {
        /* Python itself hides a frame that is still being set up. */
        offset = instruction - code - layout->code_instructions;
        if (offset / 2 >= peek_word(code + PYTHON_OBJECT_SIZE) ||
            offset / 2 < (size_t)peek_int(code + layout->code_first_traceable))
            return 0;
    } else {
        offset = (int32_t)instruction < 0 ? 0 : (uint32_t)instruction * layout->instruction_bytes;
    }
    uint64_t version = layout->code_version ? (uint32_t)peek_int(code + layout->code_version) : 0;
    hash = known_mix(hash, peek_word(code + layout->code_file) ^ version << 32);
    hash = known_mix(hash, peek_word(code + layout->code_name));
    hash = known_mix(hash, offset << 32 | (uint32_t)peek_int(code + layout->code_first_line));
    return known_recall(peek.python, hash) ?: python_place_by_contents(peek, code, offset, hash);
}

#endif
