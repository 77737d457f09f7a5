/* Decodes a code object's table of lines, in each of its three forms. */
#ifndef CPROF_PRELOAD_PYTHON_LINES_H
#define CPROF_PRELOAD_PYTHON_LINES_H

#include <stddef.h>

#include "preload/python/layout.h"

/* What is left to read of a table. At its beginning, the last two are 0. */
struct python_lines {
    enum python_line_table form;
    const uint8_t *at, *end;
    size_t start; /* of the code that the rest is about */
    long line;
};

/* How many lines after the function's first the instruction at `offset` bytes is. One that has no
 * line gets that of the instruction before. Any bytes are safe as a table. `identity` tells it from
 * others that have had its address. Async-signal-safe. */
long python_lines_after_first(struct python_lines lines, uint64_t identity, size_t offset);

#endif
