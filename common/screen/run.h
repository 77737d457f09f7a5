/* The lines about the run as a whole, with which the first screen starts and ends. */
#ifndef CPROF_COMMON_SCREEN_RUN_H
#define CPROF_COMMON_SCREEN_RUN_H

#include "common/screen/screen.h"

void screen_title(const struct screen *screen);
void screen_findings(const struct screen *screen);
void screen_footer(const struct screen *screen);

#endif
