/* Keeping a thread's history (common/format/history.h).
 *
 * The inline path only compares a call's end with lane.history_due_ticks. Closing a second shuts
 * the quick range of each record that it used, and the range then opens only as far as the new
 * second's slowest call. So the first call of a second, and each slower one, come by here.
 *
 * The lane must be held for the calls' history. That of the samples belongs to the signal handler.
 */
#ifndef CPROF_PRELOAD_HISTORY_HISTORY_H
#define CPROF_PRELOAD_HISTORY_HISTORY_H

#include "preload/history/cells.h"
#include "preload/history/marks.h"
#include "preload/thread/lane.h"

/* It passes to a later thread with the lane. */
struct history {
    struct profile_history *entry; /* NULL before the first second is over, and once stopped */
    struct marks marks;
    struct cells cells;
};

/* The second of the run that a reading of the clock is in, and the first reading after one. */
uint32_t history_second_of(uint64_t ticks);
uint64_t history_end_of(uint32_t second);

/* For a lane that has just been given a new entry. */
void history_start(struct lane *lane);

/* Call before a later thread joins the lane's entry. Without a history, the counts are dated by
 * the entry's start, which is about to move. */
void history_hand_on(struct lane *lane);

/* Call after a thread has taken an ended process's entry, so that a short life need not resume. */
void history_postpone(struct lane *lane);

void history_catch_up(struct lane *lane, enum history_kind kind, uint64_t now_ticks);

/* Call before a result that came at `now_ticks` is added to its source. */
INLINE void history_advance(struct lane *lane, enum history_kind kind, uint64_t now_ticks)
{
    if (UNLIKELY(now_ticks >= lane->history_due_ticks[kind]))
        history_catch_up(lane, kind, now_ticks);
}

INLINE bool history_is_kept(const struct lane *lane, enum history_kind kind)
{
    return lane->histories[kind] && lane->histories[kind]->entry;
}

/* Notes that a source is changing in the open second, of a history that is kept. NULL if that has
 * had to stop. */
struct profile_history_mark *history_touch(struct lane *lane, enum history_kind kind,
                                           profile_ref source);

/* The same for a call. Returns the longest that its source has had in the open second. */
INLINE uint64_t history_add_call(struct lane *lane, profile_ref source, uint64_t start_ticks,
                                 uint64_t ticks)
{
    profile_ref ref = marks_slot(&lane->histories[HISTORY_CALLS]->marks, source)->mark;
    struct profile_history_mark *mark = lane_trusted(lane, ref);
    if (UNLIKELY(!ref || !mark->is_active) && !(mark = history_touch(lane, HISTORY_CALLS, source)))
        return ticks;
    if (ticks > mark->figures.max_ticks) {
        mark->figures.max_ticks = ticks;
        mark->figures.max_start_ticks = start_ticks;
    }
    return mark->figures.max_ticks;
}

#endif
