#include "preload/record/frames.h"

#include "preload/profile/node.h"
#include "preload/record/duration.h"
#include "preload/record/probe_call.h"
#include "preload/record/records/on_file.h"
#include "preload/thread/lane.h"

/* Ties a frame to the one that is now below it. */
static void reseat(struct lane *lane, struct profile_frame *frame)
{
    if (frame->stack_pointer & FRAME_FLOATING)
        frame->stack_pointer = frame_position(frame - 1, 0, EXTENT_FLOATING);
    const struct profile_record *record = lane_at(lane, frame->record);
    const struct profile_node *old = lane_at(lane, record->node);
    const struct profile_node *node = node_for(frame[-1].context, old->op, old->lent_site);
    if (node)
        frame->context = node->context ?: NODE_LOST;
}

static void frames_remove(struct lane *lane, struct profile_frame *frame)
{
    for (; frame < lane->top; frame++) {
        frame[0] = frame[1];
        reseat(lane, frame);
    }
    frame->record = 0;
    lane->top = frame - 1;
}

void frames_close(struct lane *lane, struct profile_frame *frame, struct profile_record *result,
                  uint64_t end_ticks)
{
    /* A frame has no record if a signal handler jumped out of the code that was removing it. */
    if (!frame->record)
        frame->start_ticks = 0;
    else if (UNLIKELY(result->flags & RECORD_LIGHT))
        result = record_move_to_file(lane, frame);
    if (frame->start_ticks && end_ticks) {
        /* The frame above outlives this one, and will later add all its time to the one below. */
        if (frame < lane->top && frame[1].start_ticks && frame[1].start_ticks < end_ticks) {
            frame->child_ticks += (int64_t)(end_ticks - frame[1].start_ticks);
            frame[-1].child_ticks -= (int64_t)(end_ticks - frame[1].start_ticks);
        }
        uint64_t ticks = end_ticks - frame->start_ticks;
        if (!duration_add_inline(lane, frame, result, frame->start_ticks, ticks))
            duration_add(lane, frame, result, ticks);
    } else if (frame->start_ticks) {
        frame[-1].child_ticks += frame->child_ticks;
    }
    frames_remove(lane, frame);
}

void frames_abandon(struct lane *lane, const struct profile_frame *floor, uintptr_t position,
                    uint64_t end_ticks)
{
    for (struct profile_frame *frame = lane->top;
         frame > floor && lane_is_over(frame->stack_pointer, position); frame--)
        if (!(frame->stack_pointer & FRAME_FLOATING))
            frames_close(lane, frame, lane_at(lane, frame->record), end_ticks);
}

struct profile_frame *frames_find(const struct lane *lane, uintptr_t position)
{
    for (struct profile_frame *frame = lane->top; frame > lane->frames; frame--)
        if (frame->stack_pointer == position)
            return frame;
    return NULL;
}
