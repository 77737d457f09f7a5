/* What took a frame's time: the difference between the records' totals at its two ends. Calls pay
 * nothing for it, and a frame pays one pass over the records. */
#ifndef CPROF_PRELOAD_ANNOTATE_FRAME_PARTS_H
#define CPROF_PRELOAD_ANNOTATE_FRAME_PARTS_H

#include "preload/annotate/annotator.h"

/* Notes the totals of the calling thread, or of all. */
void frame_parts_begin(struct frame_baseline *baseline, bool all_threads);

/* The calling thread's calls since then. */
uint64_t frame_parts_own_calls(const struct frame_baseline *baseline);

/* Writes a frame that has just ended into the profile, if it is among the slowest so far. */
void frame_parts_keep_if_slow(struct frame_baseline *baseline, const struct frame_span *frame);

#endif
