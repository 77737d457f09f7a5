/* Annotations that take no place on a thread's stack: marks, and ranges that may end on another
 * thread. Lock-free. A NULL name counts nothing. */
#ifndef CPROF_PRELOAD_ANNOTATE_SPAN_H
#define CPROF_PRELOAD_ANNOTATE_SPAN_H

#include "preload/annotate/range.h"

/* Who chose a range's id: each has its own series. */
enum span_series { SPAN_OURS, SPAN_ROCTX };

void span_mark(const struct name *name, struct origin origin);

/* An id in the series SPAN_OURS, from 1. */
uint64_t span_new_id(void);

/* Call annotator_set_get() first, which arranges for span_close_all(). */
void span_start(enum span_series series, uint64_t id, const struct name *name,
                struct origin origin);

/* Counts the range on the calling thread. */
void span_stop(enum span_series series, uint64_t id, uintptr_t position, const char *caller);

/* Counts the ranges that never ended, as the process does. */
void span_close_all(void);

#endif
