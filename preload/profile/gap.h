/* Naming what the run could not see or keep. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_GAP_H
#define CPROF_PRELOAD_PROFILE_GAP_H

#include <stdint.h>

#include "common/format/format.h"

/* Records a gap, or counts it again, and returns how often the process tree has met it. A later
 * `detail` replaces an earlier one; NULL keeps it. */
uint64_t gap_note(enum gap_kind kind, const char *subject, const char *detail);

/* Says that this is no gap, whoever notes it and when. */
void gap_close(enum gap_kind kind, const char *subject);

/* Says that the process uses io_uring. */
void gap_note_ring(void);

/* Says, once, that a claim in the profile has failed. */
void gap_note_full(void);

#endif
