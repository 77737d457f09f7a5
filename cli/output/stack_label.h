/* A stack for a screen, which has room for a few frames only. */
#ifndef CPROF_CLI_OUTPUT_STACK_LABEL_H
#define CPROF_CLI_OUTPUT_STACK_LABEL_H

#include "common/base/text.h"
#include "common/query/names.h"

/* "... < save (io.c:12) < main (app.c:40)": from the user's innermost frame on, if it has one. */
void stack_label_add(struct text *text, struct names *names, const struct stack *stack);

#endif
