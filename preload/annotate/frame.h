/* Frames, and the log of samples that the program reads back.
 *
 * A frame that begins while no other is open is the process's, and its thread is the leader: the
 * samples of threads that have no frame of their own belong to it. */
#ifndef CPROF_PRELOAD_ANNOTATE_FRAME_H
#define CPROF_PRELOAD_ANNOTATE_FRAME_H

#include "include/cprof.h"
#include "preload/annotate/annotator.h"

/* Ends the thread's open frame. */
void frame_close(struct annotator *self, uintptr_t position);

/* These are what cprof.h calls. */
void frame_begin(struct cprof_site_ *site);
void frame_end(void);
size_t frame_read(size_t thread, cprof_frame *frame, cprof_sample *samples, size_t capacity);

#endif
