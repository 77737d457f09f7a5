/* The part of the screen for a run with CPROF_HEAP. */
#ifndef CPROF_COMMON_SCREEN_HEAP_H
#define CPROF_COMMON_SCREEN_HEAP_H

#include "common/screen/screen.h"

/* The totals, and the lines that held most at the peak. */
void screen_heap(const struct screen *screen);

/* The totals alone: live bytes beside resident memory. */
void screen_heap_totals(const struct screen *screen);

/* A figure of the heap, after a ~ if it is an estimate. */
struct figure screen_estimate(struct figure figure, bool is_estimate);

#endif
