#include "preload/record/late_subject.h"

#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/record/fast.h"
#include "preload/record/frames.h"
#include "preload/record/lanes.h"
#include "preload/record/probe_call.h"
#include "preload/record/record.h"
#include "preload/thread/lane.h"

static struct profile_record *move(struct lane *lane, struct profile_frame *frame,
                                   const struct probe_call *call)
{
    profile_ref context = frame[-1].context;
    profile_ref ref = record_find(lane, call->site, record_place(context, call->op), call->subject)
                          ?: record_for(lane, context, call);
    struct profile_record *first = lane_at(lane, SHARED(frame->record));
    if (UNLIKELY(!ref))
        return first;
    struct profile_record *record = lane_at(lane, ref);
    first->calls--;
    record->calls++;
    frame->record = ref;
    return record;
}

bool late_subject_leave(const struct probe_call *call, const struct probe_result *result,
                        uint64_t end_ticks, struct probe_token *token)
{
    struct lane *lane = fast_acquire(call->position);
    if (UNLIKELY(!lane) && (lane_locals.guard || !(lane = lane_acquire(call->position))))
        return false;
    struct profile_frame *frame = frames_find(lane, call->position);
    if (LIKELY(frame))
        token->record = move(lane, frame, call);
    bool ends = frame && frame == lane->top && gate.fast;
    if (LIKELY(ends && !result->outcome))
        fast_finish(lane, frame, token->record, end_ticks ? frame->start_ticks : 0, end_ticks,
                    result->amount);
    else if (ends)
        frames_finish(lane, frame, result, end_ticks);
    lane_release(lane);
    return ends;
}
