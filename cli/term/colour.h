/* What a terminal can show. */
#ifndef CPROF_CLI_TERM_COLOUR_H
#define CPROF_CLI_TERM_COLOUR_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a descriptor is a terminal that understands escape sequences. */
bool colour_terminal(int fd);

/* The same, unless NO_COLOR is set. */
bool colour_wanted(int fd);

/* The cells in a line: COLUMNS if that is set, as for ls. 0 for a file or a pipe. */
size_t colour_terminal_width(int fd);

#endif
