/* A lane's stack of open calls, when they do not simply end in order. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_FRAMES_H
#define CPROF_PRELOAD_RECORD_FRAMES_H

#include "preload/record/duration.h"
#include "preload/record/probe_call.h"
#include "preload/thread/lane.h"

/* A frame's stack_pointer: the position for a call, and just above the calls that it encloses for
 * an annotation. The low bits tell which. */
enum { FRAME_FLOATING = 1, FRAME_SCOPE = 2, FRAME_KIND_MASK = 7 };

INLINE uintptr_t frame_position(const struct profile_frame *below, uintptr_t position,
                                enum probe_extent extent)
{
    if (extent == EXTENT_FLOATING)
        return (below->stack_pointer - 1) | FRAME_FLOATING;
    return extent == EXTENT_SCOPE ? position + FRAME_SCOPE : position;
}

/* Ends a frame whose result goes to `result`, its record or a variant of that. With an `end_ticks`
 * of 0 it stays untimed. */
void frames_close(struct lane *lane, struct profile_frame *frame, struct profile_record *result,
                  uint64_t end_ticks);

/* Closes the calls and scopes above `floor` that are over at `position`. */
void frames_abandon(struct lane *lane, const struct profile_frame *floor, uintptr_t position,
                    uint64_t end_ticks);

/* Ends a frame with its call's outcome and bytes, which go to its record or to a variant. */
INLINE void frames_finish(struct lane *lane, struct profile_frame *frame,
                          const struct probe_result *result, uint64_t end_ticks)
{
    struct profile_record *record = duration_choose_record(lane, frame, result->outcome, end_ticks);
    record->amount += result->amount;
    frames_close(lane, frame, record, end_ticks);
}

/* The innermost open frame of a call made at `position`, or NULL. */
struct profile_frame *frames_find(const struct lane *lane, uintptr_t position);

#endif
