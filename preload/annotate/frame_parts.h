/* What took a frame's time: the difference between the records' totals at its two ends. Calls pay
 * nothing for it, and a frame pays one pass over the records. */
#ifndef CPROF_PRELOAD_ANNOTATE_LEDGER_H
#define CPROF_PRELOAD_ANNOTATE_LEDGER_H

#include "preload/annotate/annotator.h"

/* Notes the totals of the calling thread, or of all. */
void ledger_open(struct ledger *ledger, bool all_threads);

/* The calling thread's calls since then. */
uint64_t ledger_own_calls(const struct ledger *ledger);

/* Writes a frame that has just ended into the profile, if it is among the slowest so far. */
void ledger_keep_if_slow(struct ledger *ledger, const struct frame_span *frame);

#endif
