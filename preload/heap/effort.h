/* Keeps the time spent following blocks out of the calls' self times. The lane is held. */
#ifndef CPROF_PRELOAD_HEAP_EFFORT_H
#define CPROF_PRELOAD_HEAP_EFFORT_H

#include "preload/heap/sampling.h"
#include "preload/profile/clock.h"

/* The innermost open call that is timed, if that is this one or the operator around it. Else the
 * innermost. */
INLINE struct profile_frame *effort_frame(const struct lane *lane)
{
    struct profile_frame *frame = lane->top;
    while (!frame->start_ticks && frame - 1 > lane->frames &&
           ((const struct profile_record *)lane_at(lane, frame->record))->flags & RECORD_INNER)
        frame--;
    return frame;
}

/* Two readings of the clock would be a good part of the cost, so a busy call's is measured now and
 * then, and scaled up. */
struct effort {
    struct profile_frame *frame;
    uint64_t start_ticks; /* 0 if it is not measured */
    uint32_t weight;
};

INLINE struct effort effort_begin(struct lane *lane)
{
    enum { ALWAYS_MEASURED_CALLS = 256, WEIGHT_BITS = 5 };
    struct effort effort = {effort_frame(lane), .weight = 1};
    if (!effort.frame->start_ticks)
        return effort;
    const struct profile_record *record = lane_at(lane, effort.frame->record);
    if (LIKELY(record->calls > ALWAYS_MEASURED_CALLS && !sampling_filter)) {
        lane->heap->random = lane->heap->random * 6364136223846793005U + 1442695040888963407U;
        if (LIKELY(lane->heap->random >> (64 - WEIGHT_BITS)))
            return effort;
        effort.weight <<= WEIGHT_BITS;
    }
    effort.start_ticks = clock_now();
    return effort;
}

/* A long one was preempted or made something new, and stands only for itself. */
INLINE void effort_end(struct effort effort)
{
    enum { LONG_NS = 5000 };
    if (LIKELY(!effort.start_ticks))
        return;
    uint64_t ticks = clock_now() - effort.start_ticks;
    effort.frame->child_ticks +=
        (int64_t)(ticks * (clock_to_ns(ticks) < LONG_NS ? effort.weight : 1));
}

/* The present moment, nearly. A call that has its own frame has just read the clock. */
INLINE uint64_t effort_moment(struct effort effort, profile_ref record)
{
    return record && effort.frame->start_ticks ? effort.frame->start_ticks : clock_now();
}

#endif
