/* The first screen: what ran, the findings, the threads, and what could not be seen. */
#ifndef CPROF_COMMON_SCREEN_FIRST_SCREEN_H
#define CPROF_COMMON_SCREEN_FIRST_SCREEN_H

#include "common/query/report.h"
#include "common/screen/style.h"

/* For a finished report with WANT_OVERVIEW and WANT_SLOWEST. `style` may be NULL. */
void first_screen_print(struct report *report, const struct summary_style *style, struct text *out);

#endif
