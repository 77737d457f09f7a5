/* Long lines, broken between words. */
#ifndef CPROF_COMMON_SCREEN_WRAP_H
#define CPROF_COMMON_SCREEN_WRAP_H

#include "common/base/text.h"

/* Adds an escaped line, without its newline, as at most `most_lines` of `width` cells. Later lines
 * are indented a little more than the first. What is still too long loses its middle. On a
 * narrower screen, the same room is given as more lines. */
void wrap_line(struct text *out, const char *line, size_t width, size_t most_lines);

#endif
