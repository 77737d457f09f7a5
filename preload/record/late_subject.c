#include "preload/record/late_subject.h"

#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/record/fast.h"
#include "preload/record/frames.h"
#include "preload/record/lanes.h"
#include "preload/record/probe_call.h"
#include "preload/record/record.h"
#include "preload/record/records/light_call.h"
#include "preload/record/records/on_file.h"
#include "preload/thread/lane.h"

static struct profile_record *move(struct lane *lane, struct profile_frame *frame,
                                   const struct probe_call *call)
{
    profile_ref context = frame[-1].context;
    profile_ref ref = record_find(lane, call->site, record_place(context, call->op), call->subject)
                          ?: record_for(lane, context, call);
    return LIKELY(ref) ? record_move_call(lane, frame, ref) : lane_at(lane, SHARED(frame->record));
}

/* Ends the call as a light one, or else moves it to its subject's record. */
static bool end_or_move(struct lane *lane, struct profile_frame *frame,
                        const struct probe_call *call, bool is_light_name,
                        const struct probe_result *result, uint64_t end_ticks,
                        struct probe_token *token)
{
    struct profile_record *first = lane_at(lane, SHARED(frame->record));
    bool began_light = first->flags & RECORD_LIGHT;
    profile_ref file = began_light     ? SHARED(first->subject)
                       : is_light_name ? (profile_ref)call->subject
                                       : 0;
    if (file && end_ticks && frame == lane->top && (began_light || burst_takes(lane, file)) &&
        light_call_end(lane, first, file, result->outcome, result->amount, end_ticks))
        return true;
    if (file)
        light_call_weigh(lane, burst_name_at(lane, file),
                         end_ticks ? end_ticks - frame->start_ticks : 0);
    token->record = began_light ? record_move_to_file(lane, frame) : move(lane, frame, call);
    return false;
}

bool late_subject_leave(const struct probe_call *call, bool is_light_name,
                        const struct probe_result *result, uint64_t end_ticks,
                        struct probe_token *token)
{
    struct lane *lane = fast_acquire(call->position);
    if (UNLIKELY(!lane) && (lane_locals.guard || !(lane = lane_acquire(call->position))))
        return false;
    struct profile_frame *frame = frames_find(lane, call->position);
    if (frame && end_or_move(lane, frame, call, is_light_name, result, end_ticks, token)) {
        lane_release(lane);
        return true;
    }
    bool ends = frame && frame == lane->top && gate.fast;
    if (LIKELY(ends && !result->outcome))
        fast_finish(lane, frame, token->record, end_ticks ? frame->start_ticks : 0, end_ticks,
                    result->amount);
    else if (ends)
        frames_finish(lane, frame, result, end_ticks);
    lane_release(lane);
    return ends;
}
