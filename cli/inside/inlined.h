/* Where the compiler has copied chosen functions into their callers, by the module's DWARF. No
 * call is made there, so none can be counted. */
#ifndef CPROF_CLI_INSIDE_INLINED_H
#define CPROF_CLI_INSIDE_INLINED_H

#include "cli/inside/choice.h"

enum { INLINED_NAMED_PLACES = 3 };

struct inlined_function {
    const char *name;
    bool is_spelt_out;
    size_t places;
    const char *named_places[INLINED_NAMED_PLACES]; /* "main (app.c:12)" */
};

struct inlined {
    struct map functions; /* struct inlined_function */
    bool is_incomplete;   /* the debug information was too large to read it all */
};

void inlined_find(struct inlined *inlined, struct code *code, struct choice *choice);

/* Appends "inlined into main (app.c:12) and 2 more places". */
void inlined_describe(const struct inlined_function *function, struct text *out);

#endif
