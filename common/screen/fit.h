/* Measuring and shortening text for a terminal. The text is UTF-8, as text_escaped() leaves it. */
#ifndef CPROF_COMMON_SCREEN_FIT_H
#define CPROF_COMMON_SCREEN_FIT_H

#include "common/base/text.h"

/* In cells: East Asian scripts and emoji take two, and combining marks none. */
size_t fit_width(const char *string);

/* Each adds a string in at most `room` cells, which must be 4 or more. They keep: */
void fit_start(struct text *out, const char *string, size_t room); /* its start */
void fit_ends(struct text *out, const char *string, size_t room);  /* both ends, the last most */

/* What tells most. A C++ or Rust name loses its template arguments, then its parameters. After
 * that a stack ("a < b") keeps its start, and anything else its ends. */
void fit_any(struct text *out, const char *string, size_t room);

#endif
