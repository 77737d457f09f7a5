/* Samples: ranges that nest on their thread, and are logged for the frame in which they begin. */
#ifndef CPROF_PRELOAD_ANNOTATE_SAMPLE_H
#define CPROF_PRELOAD_ANNOTATE_SAMPLE_H

#include "include/cprof.h"

/* These are what cprof.h calls. */
void sample_begin(struct cprof_site_ *site, const char *text);
void sample_end(void);

#endif
