/* A section for each busy thread: its scopes, its working calls, then its idle waits. */
#ifndef CPROF_COMMON_SCREEN_THREADS_H
#define CPROF_COMMON_SCREEN_THREADS_H

#include "common/screen/screen.h"

void screen_threads(const struct screen *screen);

#endif
