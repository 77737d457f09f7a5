/* A lane's part in taking over the entry of an ended process's thread. */
#ifndef CPROF_PRELOAD_RECORD_SUCCESSION_H
#define CPROF_PRELOAD_RECORD_SUCCESSION_H

#include "preload/thread/lane.h"

/* Claims an entry that an earlier process has left in `process`, for the calling thread or with
 * `interrupts` for its signal handlers. The lane gets its frames and holds. NULL if none is left.
 */
struct profile_thread *succession_claim(struct lane *lane, struct profile_process *process, int tid,
                                        uint32_t index, bool interrupts);

/* Once the lane is bound to that entry: ends the calls that were open as its last thread ended. */
void succession_end_open_calls(struct lane *lane);

/* Makes a lane let go of an entry that may have gone to another process, without touching it. */
void succession_leave(struct lane *lane);

#endif
