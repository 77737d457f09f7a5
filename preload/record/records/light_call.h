/* Ending a call as a light one (common/format/files/light_calls.h). The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_RECORDS_LIGHT_CALL_H
#define CPROF_PRELOAD_RECORD_RECORDS_LIGHT_CALL_H

#include "preload/history/history.h"
#include "preload/record/fast.h"
#include "preload/record/records/burst.h"

/* Adds a call to the weight of its light name. */
INLINE void light_call_weigh(struct lane *lane, struct profile_light_name *name, uint64_t ticks)
{
    uint32_t each = lane->burst.weight_ticks;
    uint64_t weight = name->weight + 1UL + (ticks >= each && each ? ticks / each : 0);
    name->weight = weight < LIGHT_NAME_HEAVY ? (uint32_t)weight : LIGHT_NAME_HEAVY;
}

/* Ends the innermost call, which is on the light name `file`. Or returns false, and leaves it open:
 * there is more to keep of it than a light call holds, or the burst is over. */
INLINE bool light_call_end(struct lane *lane, struct profile_record *record, profile_ref file,
                           uint32_t outcome, uint64_t amount, uint64_t end_ticks)
{
    struct lane_burst *burst = &lane->burst;
    struct profile_frame *frame = lane->top;
    uint64_t ticks = end_ticks - frame->start_ticks;
    if (UNLIKELY(end_ticks >= __atomic_load_n(&burst->end_ticks, __ATOMIC_RELAXED))) {
        burst_end(lane);
        return false;
    }
    if (UNLIKELY(ticks >= burst->most_ticks || ticks > lane->slow_floor[0] ||
                 outcome >> LIGHT_ERROR_BITS || amount >> LIGHT_AMOUNT_BITS ||
                 record->flags & ~RECORD_LIGHT || !file) ||
        (UNLIKELY(burst->next >= burst->end) && !burst_make_room(lane)))
        return false;
    history_advance(lane, HISTORY_CALLS, end_ticks);
    struct profile_light_call *call = burst->next++;
    profile_ref ref = frame->record;
    uint64_t child_ticks = frame->child_ticks > 0 ? (uint64_t)frame->child_ticks : 0;
    *call = (struct profile_light_call){.file = file,
                                        .ticks = ticks,
                                        .child_ticks = child_ticks < ticks ? child_ticks : ticks,
                                        .error = outcome,
                                        .amount = amount};
    frame[-1].child_ticks += (int64_t)(ticks + lane->outer_ticks);
    frame_pop(lane, frame);
    record->calls--;
    /* Pairs with a reader's acquire: a call that has its record is whole. */
    __atomic_store_n(&call->record, ref, __ATOMIC_RELEASE);
    record->subject = 0;
    light_call_weigh(lane, burst_name_at(lane, file), ticks);
    return true;
}

#endif
