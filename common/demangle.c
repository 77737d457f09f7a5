#include "common/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

struct sink {
    struct text *out;
    void *escape[5];
};

/* Back-references let a short symbol stand for an endless name, so stop once `out` is full. */
static void add_piece(const char *bytes, size_t size, void *context)
{
    struct sink *sink = context;
    text_append(sink->out, bytes, size);
    if (sink->out->cut)
        __builtin_longjmp(sink->escape, 1);
}

typedef int demangler(const char *symbol, int options, demangle_callbackref add, void *context);

static bool attempt(demangler *run, const char *symbol, int options, struct text *out)
{
    struct sink sink = {.out = out};
    size_t start = out->size;
    if (__builtin_setjmp(sink.escape) || run(symbol, options, add_piece, &sink))
        return true;
    out->size = start;
    out->bytes[start] = '\0';
    return false;
}

bool demangle(const char *symbol, enum demangle_form form, struct text *out)
{
    int options = form == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
    if (strncmp(symbol, "_R", 2) == 0)
        return attempt(rust_demangle_callback, symbol, options, out);
    /* Rust's older symbols are valid C++ as well, but read better as Rust. */
    return strncmp(symbol, "_Z", 2) == 0 &&
           (attempt(rust_demangle_callback, symbol, options, out) ||
            attempt(cplus_demangle_v3_callback, symbol, options, out));
}
