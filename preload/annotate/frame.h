/* Frames, and the log of samples that the program reads back.
 *
 * A frame that begins while no other is open is the process's, and its thread is the leader: the
 * samples of threads that have no frame of their own belong to it. */
#ifndef CPROF_PRELOAD_ANNOTATE_FRAME_H
#define CPROF_PRELOAD_ANNOTATE_FRAME_H

#include "include/cprof.h"
#include "preload/annotate/range.h"

/* Begins a frame in a range that was reserved on the thread's stack of frames. */
void frame_open(struct annotator *self, struct range *range, const struct name *name,
                struct origin origin);

/* Ends the thread's open frame. */
void frame_close(struct annotator *self, uintptr_t position);

/* As cprof_frame_samples(). */
size_t frame_read(struct annotator_set *set, size_t thread, cprof_frame *frame,
                  cprof_sample *samples, size_t capacity);

#endif
