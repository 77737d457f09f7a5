/* The advice to use --through. */
#ifndef CPROF_COMMON_SCREEN_WRAPPER_HINT_H
#define CPROF_COMMON_SCREEN_WRAPPER_HINT_H

#include "common/query/report.h"

/* Adds a line if, among rows by site, one wrapper hides nearly all of a function's callers. For
 * the command alone, whose pool never runs out. */
void wrapper_hint_print(struct report *report, struct text *out);

/* The same for the first screen, where it takes more calls. Few sites are named for it. */
void wrapper_hint_advise(struct report *report, struct text *out);

#endif
