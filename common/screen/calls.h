/* Single calls: those that have not returned, and the slowest. */
#ifndef CPROF_COMMON_SCREEN_CALLS_H
#define CPROF_COMMON_SCREEN_CALLS_H

#include "common/screen/screen.h"

void screen_unfinished(const struct screen *screen);
/* The calls that a full profile could only count, which are in no thread's list. */
void screen_threadless(const struct screen *screen);

void screen_slowest(const struct screen *screen);

#endif
