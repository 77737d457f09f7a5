/* Samples: ranges that nest on their thread, and are logged for the frame in which they begin. */
#ifndef CPROF_PRELOAD_ANNOTATE_SAMPLE_H
#define CPROF_PRELOAD_ANNOTATE_SAMPLE_H

#include "include/cprof.h"
#include "preload/annotate/annotator.h"

/* Ends the thread's innermost sample, of which there must be one. */
void sample_close(struct annotator *self, uintptr_t position);

/* Copies up to `capacity` of another thread's samples in a finished frame, and sets *count to how
 * many there are. False if it has no log of that frame, or overwrote it meanwhile. */
bool sample_copy(struct annotator *thread, const struct frame_span *frame, cprof_sample *samples,
                 size_t capacity, size_t *count);

/* These are what cprof.h calls. */
void sample_begin(struct cprof_site_ *site, const char *text);
void sample_end(void);

#endif
