/* Adding a finished call to its record: the extremes, the histograms, the slowest calls and the
 * timeline. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_DURATION_H
#define CPROF_PRELOAD_RECORD_DURATION_H

#include "common/format/histogram.h"
#include "preload/profile/mapping.h"
#include "preload/record/record.h"
#include "preload/record/timeline.h"
#include "preload/thread/lane.h"

/* Adds a duration that is no new extreme and falls in the first histogram, or returns false.
 *
 * The duration waits in the thread's entry, and the one before it moves to its histogram. A store
 * whose address depends on the clock that was just read would stall what follows, at a cost above
 * that of all the rest of a probe. And with thousands of sites, the count must first be fetched.
 * In this order, a probe that is cut short may lose a duration, but counts none twice. */
INLINE bool duration_bin_quickly(struct lane *lane, struct profile_record *record, uint64_t ticks)
{
    if (UNLIKELY(ticks - record->quick_low >= record->quick_count) ||
        UNLIKELY(record_is_due_for_review(record)))
        return false;
    uint32_t *earlier = lane->waiting_count;
    if (UNLIKELY(*earlier > INT32_MAX))
        return false;
    record->total_ticks += ticks;
    profile_ref ref = SHARED(record->first_histogram);
    struct profile_histogram *histogram = lane_at(lane, ref);
    uint64_t index = histogram_short_bucket((uint32_t)ticks) % HISTOGRAM_FIRST_BUCKETS;
    __builtin_prefetch(&histogram->counts[index]);
    lane->waiting_count = &histogram->counts[index];
    lane->thread->waiting = (uint64_t)ref << 32 | index;
    SIGNAL_FENCE();
    ++*earlier;
    return true;
}

/* What duration_add() does but for the timeline, for a duration in the record's quick range; else
 * returns false. */
INLINE bool duration_add_quickly(struct lane *lane, struct profile_frame *frame,
                                 struct profile_record *record, uint64_t start, uint64_t ticks)
{
    if (UNLIKELY(start + ticks >= lane->history_due_ticks[HISTORY_CALLS]) ||
        UNLIKELY(!duration_bin_quickly(lane, record, ticks)))
        return false;
    frame[-1].child_ticks += (int64_t)(ticks + lane->outer_ticks);
    if (UNLIKELY(frame->child_ticks))
        record->child_ticks += frame->child_ticks;
    return true;
}

/* The same, with the timeline. */
INLINE bool duration_add_inline(struct lane *lane, struct profile_frame *frame,
                                struct profile_record *record, uint64_t start, uint64_t ticks)
{
    if (UNLIKELY(!duration_add_quickly(lane, frame, record, start, ticks)))
        return false;
    if (UNLIKELY(lane->events))
        timeline_add(lane, mapping_ref(record), start, (uint32_t)ticks);
    return true;
}

INLINE struct lane_asked *duration_asked(struct lane *lane, const struct profile_frame *frame)
{
    return &lane->asked[(size_t)(frame - lane->frames) % LANE_ASKED_DEPTHS];
}

/* Adds the bytes of the call that is about to open a frame. */
INLINE void duration_ask(struct lane *lane, struct profile_record *record, uint64_t bytes)
{
    record->amount += bytes;
    *duration_asked(lane, lane->top + 1) = (struct lane_asked){record, bytes};
}

/* Takes those bytes out of an open frame's record again, and returns them. */
uint64_t duration_take_asked(struct lane *lane, const struct profile_frame *frame);

/* The record or variant that takes the result of a frame that is closing. Captures the stack if one
 * is wanted. `end_ticks` is 0 for an untimed call. */
struct profile_record *duration_choose_record(struct lane *lane, struct profile_frame *frame,
                                              uint32_t outcome, uint64_t end_ticks);

/* That, and then the next, for a timed call that succeeded. */
struct profile_record *duration_add_success(struct lane *lane, struct profile_frame *frame,
                                            uint64_t end_ticks);

/* Adds the duration of a frame that is closing to `result`, its record or a variant of that, and
 * to the enclosing frame, the slowest calls and the timeline. */
void duration_add(struct lane *lane, struct profile_frame *frame, struct profile_record *result,
                  uint64_t ticks);

#endif
