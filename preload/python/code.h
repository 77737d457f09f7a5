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

/* A file's name as a python_place, whose ref is a profile_text. CPROF_THROUGH has no say in it. */
python_place python_file(struct peek peek, uintptr_t string);

/* Whether it is a code object whose fields can be read. The functions below need that. */
INLINE bool python_code_is_live(struct peek peek, uintptr_t code)
{
    const struct python_layout *layout = &peek.python->layout;
    /* A count of 0 is that of an object which is being taken apart. */
    return peek_holds(peek, code, layout->code_instructions ?: layout->code_lines + sizeof code) &&
           peek_word(code + PYTHON_OBJECT_TYPE) == peek.python->code_type && peek_word(code);
}

/* 0 if it has none. */
INLINE uint32_t python_code_serial(struct peek peek, uintptr_t code)
{
    unsigned offset = peek.python->layout.code_version;
    return offset ? (uint32_t)peek_int(code + offset) : 0;
}

/* Whether it may be a module's body, which is freed once it has run. */
INLINE bool python_code_is_module(struct peek peek, uintptr_t code)
{
    return peek_int(code + peek.python->layout.code_first_line) <= 1;
}

/* As much of its table of lines as, with that table's size and hash, tells it from other code. From
 * 3.10 compile() leaves a hash of the whole; what has none came from a file, and has its name. */
INLINE struct peek_items python_code_telling_lines(struct peek peek, uintptr_t code)
{
    enum { MOST_WITHOUT_HASH = 64, MOST_BEFORE_3_10 = 1024 };
    const struct python_layout *layout = &peek.python->layout;
    uintptr_t lines = peek_word(code + layout->code_lines);
    bool has_hash = peek_pointer(peek, lines + PYTHON_BYTES_HASH) != UINTPTR_MAX;
    size_t most = layout->line_table == LINES_AS_STEPS ? MOST_BEFORE_3_10 : MOST_WITHOUT_HASH;
    return peek_bytes(peek, lines, has_hash ? 0 : most);
}

/* The place of an instruction, which is given as a frame holds it. */
python_place python_place_of(struct peek peek, uintptr_t code, uintptr_t instruction);

/* The place of the function's first line. */
python_place python_function(struct peek peek, uintptr_t code);

#endif
