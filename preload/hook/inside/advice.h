/* Pointing users of -t to --inside. Async-signal-safe. */
#ifndef CPROF_PRELOAD_HOOK_INSIDE_ADVICE_H
#define CPROF_PRELOAD_HOOK_INSIDE_ADVICE_H

#include "common/base/text.h"

/* Appends the command that would time what a pattern matches. */
void advice_add_command(struct text *detail, const char *pattern);

#endif
