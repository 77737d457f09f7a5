/* The names that come nearest to a pattern which matched none. Nothing here allocates. */
#ifndef CPROF_COMMON_SETTINGS_NEAREST_H
#define CPROF_COMMON_SETTINGS_NEAREST_H

#include <stdbool.h>

#include "common/base/text.h"
#include "common/settings/pattern.h"

enum { NEAREST_NAMES = 3, NEAREST_NAME_BYTES = 96 };

struct nearest {
    struct pattern glob; /* without "lib:" */
    bool of_libraries;   /* offer it libraries' file names, not functions' */
    unsigned limit;      /* a name must take fewer edits than this */
    unsigned count;
    struct nearest_name {
        unsigned edits;
        char text[NEAREST_NAME_BYTES];
    } names[NEAREST_NAMES];
};

void nearest_init(struct nearest *nearest, struct pattern pattern);
void nearest_offer(struct nearest *nearest, const char *name);

/* Appends "nearest: a, b, c", or nothing if no name was near. */
void nearest_describe(const struct nearest *nearest, struct text *out);

#endif
