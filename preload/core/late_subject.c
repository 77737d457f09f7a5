#include "preload/core/late_subject.h"

#include "preload/core/fast.h"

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

static void close_at(struct lane *lane, struct profile_frame *frame,
                     const struct probe_result *result, uint64_t end_ticks)
{
    uint64_t start = frame->start_ticks;
    struct profile_record *record = lane_at(lane, SHARED(frame->record));
    if (LIKELY(start && end_ticks && !result->outcome) &&
        fast_add(lane, frame, record, start, end_ticks - start)) {
        record->amount += result->amount;
        frame->record = 0;
        lane->top = frame - 1;
        return;
    }
    record = record_for_result(lane, frame, result->outcome, end_ticks);
    record->amount += result->amount;
    frames_close(lane, frame, record, end_ticks);
}

bool late_subject_leave(const struct probe_call *call, const struct probe_result *result,
                        uint64_t end_ticks, struct probe_token *token)
{
    struct lane *lane = fast_acquire(call->position);
    if (UNLIKELY(!lane) && (lane_locals.guard || !(lane = lane_acquire(call->position))))
        return false;
    struct profile_frame *frame = lane->top;
    while (frame > lane->frames && frame->stack_pointer != call->position)
        frame--;
    bool found = frame > lane->frames;
    if (LIKELY(found))
        token->record = move(lane, frame, call);
    bool ends = found && frame == lane->top && gate.fast;
    if (LIKELY(ends))
        close_at(lane, frame, result, end_ticks);
    lane_release(lane);
    return ends;
}
