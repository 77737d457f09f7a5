/* How a job's time varies over its ranks. */
#ifndef CPROF_COMMON_SCREEN_RANKS_H
#define CPROF_COMMON_SCREEN_RANKS_H

#include "common/screen/screen.h"

void screen_ranks(const struct screen *screen);

#endif
