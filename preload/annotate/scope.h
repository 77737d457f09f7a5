/* What CPROF_SCOPE calls. The program keeps the token, so a scope needs no state of ours. */
#ifndef CPROF_PRELOAD_ANNOTATE_SCOPE_H
#define CPROF_PRELOAD_ANNOTATE_SCOPE_H

#include "include/cprof.h"

/* A scope stands at its function's frame address. The stack pointer would not do: it rises and
 * falls within a block, as arguments are pushed. */
struct cprof_scope_ scope_begin(struct cprof_site_ *site, const char *text, void *frame);

void scope_end(struct cprof_scope_ scope);

#endif
