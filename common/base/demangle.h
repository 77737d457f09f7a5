/* Readable names for C++ and Rust symbols. */
#ifndef CPROF_COMMON_BASE_DEMANGLE_H
#define CPROF_COMMON_BASE_DEMANGLE_H

#include "common/base/text.h"

enum demangle_form {
    DEMANGLE_FULL,  /* ns::parse(char const*) */
    DEMANGLE_SHORT, /* ns::parse */
};

/* Appends the readable name to `out`, which must have no drain, and cuts it where `out` is full.
 * A name that does not fit first loses what its long brackets hold, as in "Map<...>::find(...)".
 * Returns false, with `out` as it was, for any other symbol. Needs up to 200 KiB of stack.
 * In the library it allocates nothing, so a Rust symbol that is not ASCII stays as it is. */
bool demangle(const char *symbol, enum demangle_form form, struct text *out);

/* The size of a symbol without its version, and without what compilers add to a function's pieces
 * and copies: .cold, .isra.0 and the like. Other dots belong to the name, as in Go's main.run. */
size_t demangle_stem_bytes(const char *symbol);

#endif
