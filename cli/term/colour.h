/* Whether to use colour. */
#ifndef CPROF_CLI_TERM_COLOUR_H
#define CPROF_CLI_TERM_COLOUR_H

#include <stdbool.h>

/* Whether a descriptor is a terminal that understands escape sequences. */
bool colour_terminal(int fd);

/* The same, unless NO_COLOR is set. */
bool colour_wanted(int fd);

#endif
