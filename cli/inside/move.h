/* Moving a function's first instructions aside, to make room for a jump. */
#ifndef CPROF_CLI_INSIDE_MOVE_H
#define CPROF_CLI_INSIDE_MOVE_H

#include "cli/inside/code.h"

/* Fills in all of a zeroed `function` but its name, or returns why that would not be safe. The
 * references to `body` must have been found. */
const char *move_start(struct code *code, const struct body *body, struct plan_function *function);

#endif
