/* Scopes across threads, and frames. */
#ifndef CPROF_COMMON_SCREEN_ANNOTATIONS_H
#define CPROF_COMMON_SCREEN_ANNOTATIONS_H

#include "common/screen/screen.h"

void screen_scope_averages(const struct screen *screen);
void screen_frames(const struct screen *screen);

#endif
