/* Decodes a code object's table of lines, in each of its three forms. */
#ifndef CPROF_PRELOAD_PYTHON_LINES_H
#define CPROF_PRELOAD_PYTHON_LINES_H

#include <stddef.h>

#include "preload/python/layout.h"

/* How many lines after the function's first the instruction at `offset` bytes is. One that has no
 * line gets that of the instruction before. Any bytes are safe as a table. */
long python_lines_after_first(enum python_line_table form, const uint8_t *table, size_t size,
                              size_t offset);

#endif
