/* Adding a finished call to its record: the extremes, the histograms, the slowest calls and the
 * timeline. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_DURATION_H
#define CPROF_PRELOAD_RECORD_DURATION_H

#include "common/format/histogram.h"
#include "preload/profile/mapping.h"
#include "preload/record/record.h"
#include "preload/record/timeline.h"
#include "preload/thread/lane.h"

/* With thousands of sites the histogram is a cache miss, which can pass while the clock is read.
 * The shortest calls take about as long as that read, and so share one line. */
INLINE void duration_prefetch(const struct lane *lane, const struct profile_record *record)
{
    enum { SHORT_CALL_BUCKET = 32 };
    /* A prefetch of any address is harmless. */
    const struct profile_histogram *histogram = lane_trusted(lane, record->first_histogram);
    __builtin_prefetch(&histogram->counts[SHORT_CALL_BUCKET]);
    __builtin_prefetch(record->inline_buckets);
}

/* Adds a duration that is no new extreme and falls in the first histogram, or returns false.
 *
 * The duration waits in an inline bucket, and the one before it moves to the histogram. A store
 * whose address depends on the clock that was just read would stall what follows, at a cost above
 * that of all the rest of a probe. */
INLINE bool duration_bin_quickly(const struct lane *lane, struct profile_record *record,
                                 uint64_t ticks)
{
    if (UNLIKELY(ticks - record->quick_low >= record->quick_count) ||
        UNLIKELY(record_is_due_for_review(record)))
        return false;
    struct profile_histogram *histogram = lane_at(lane, SHARED(record->first_histogram));
    uint32_t *count =
        &histogram->counts[(record->inline_buckets[RECORD_WAITING] - 1U) % HISTOGRAM_FIRST_BUCKETS];
    uint32_t before = *count;
    if (UNLIKELY(before > INT32_MAX))
        return false;
    record->inline_buckets[RECORD_WAITING] = (uint16_t)(histogram_bucket(ticks) + 1);
    SIGNAL_FENCE();
    *count = before + 1;
    record->total_ticks += ticks;
    return true;
}

/* What duration_add() does but for the timeline, for a duration in the record's quick range; else
 * returns false. */
INLINE bool duration_add_quickly(const struct lane *lane, struct profile_frame *frame,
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
