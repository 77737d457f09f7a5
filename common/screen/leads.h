/* What a kind of run leads with: the programs of a build or script, the differences between a
 * pool's workers, and the IO beneath the calls that -t chose. */
#ifndef CPROF_COMMON_SCREEN_LEADS_H
#define CPROF_COMMON_SCREEN_LEADS_H

#include "common/screen/screen.h"

/* The programs if there are several, else the workers. */
void screen_cast(const struct screen *screen);

void screen_beneath(const struct screen *screen);

#endif
