/* The recorder's inline path: a known record, a stack in order and nothing to log. Each function
 * that can decline does so before it has changed anything, and preload/record/probe.h takes over.
 */
#ifndef CPROF_PRELOAD_RECORD_FAST_H
#define CPROF_PRELOAD_RECORD_FAST_H

#include "common/format/histogram.h"
#include "preload/arch/arch.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/record/duration.h"
#include "preload/record/frames.h"
#include "preload/record/probe_call.h"
#include "preload/record/record.h"
#include "preload/thread/lane.h"

/* Counts a call and opens its frame. Returns the frame, whose start is the caller's to set. */
INLINE struct profile_frame *frame_push(struct lane *lane, struct profile_record *record,
                                        profile_ref ref, uintptr_t stack_pointer)
{
    struct profile_frame *frame = lane->top + 1;
    record->calls++;
    frame->stack_pointer = stack_pointer;
    frame->child_ticks = 0;
    frame->context = record->context;
    frame->record = ref;
    SIGNAL_FENCE();
    lane->top = frame;
    return frame;
}

INLINE void frame_pop(struct lane *lane, struct profile_frame *top)
{
    top->record = 0;
    lane->top = top - 1;
}

/* Whether this call goes untimed. */
INLINE bool frame_skips_clock(const struct lane *lane, struct profile_record *record)
{
    if (LIKELY(!record->countdown))
        return false;
    /* A store of the byte alone would stall the load of the stub beside it. */
    record->countdown_word -= lane->countdown_step;
    return true;
}

INLINE struct lane *fast_acquire(uintptr_t position)
{
    struct lane *lane = lane_locals.fast;
    if (UNLIKELY(__atomic_load_n(&lane->busy, __ATOMIC_RELAXED)))
        return NULL;
    __atomic_store_n(&lane->busy, position, __ATOMIC_RELAXED);
    SIGNAL_FENCE();
    /* Read once busy, so that whoever sets a detour and then finds the lane idle has been seen. */
    if (UNLIKELY(__atomic_load_n(&lane->detour, __ATOMIC_RELAXED))) {
        lane_release(lane);
        return NULL;
    }
    if (!lane)
        __builtin_unreachable();
    return lane;
}

/* Begins a call, or returns false. The caller has seen gate.fast (or GATE_FAST) and no pause. Only
 * the fields of `call` up to hasty are read; constants among them fold away. */
INLINE bool fast_enter(const struct probe_call call, struct probe_token *token)
{
    struct lane *lane = fast_acquire(call.position);
    if (UNLIKELY(!lane))
        return false;
    struct profile_frame *top = lane->top;
    /* Chains of more than two tail calls are rare. */
    bool in_order =
        LIKELY(top->stack_pointer > call.position) ||
        (top->stack_pointer == call.position && arch_is_stub(call.site) &&
         (top[-1].stack_pointer != call.position || top[-2].stack_pointer != call.position));
    profile_ref ref = 0;
    if (LIKELY(in_order && top < lane->last))
        ref = record_search(lane, probe_key(&call), record_place(top->context, call.op),
                            call.subject, call.hasty);
    if (UNLIKELY(!ref)) {
        lane_release(lane);
        return false;
    }
    struct profile_record *record = lane_trusted(lane, ref);
    if (call.amount)
        duration_ask(lane, record, call.amount);
    bool untimed = !(call.may_block && lane->countdown_step) && frame_skips_clock(lane, record);
    token->start_ticks = 0;
    if (LIKELY(!untimed))
        token->start_ticks = arch_ticks();
    /* A store whose address took a search holds up the reading, if it comes first. Here it passes
     * while the processor waits for the clock anyway. */
    SIGNAL_FENCE();
    top[1].start_ticks = token->start_ticks;
    frame_push(lane, record, ref, frame_position(top, call.position, call.extent));
    token->record = record;
    lane_release(lane);
    return true;
}

/* Counts an operator's tail call that goes untimed and has no result to keep, or returns false. It
 * ends when the operator does, so it takes over that frame for its own children, and is not left.
 * The caller has seen arch_is_operator_tail(), and what fast_enter() asks for. */
INLINE bool fast_continue(uint32_t op, uintptr_t position)
{
    struct lane *lane = fast_acquire(position);
    if (UNLIKELY(!lane))
        return false;
    struct profile_frame *top = lane->top;
    profile_ref ref = 0;
    if (LIKELY(top->stack_pointer == *(const uintptr_t *)position))
        ref = record_find(lane, (uintptr_t)stub_operator_return, record_place(top->context, op), 0);
    struct profile_record *record = lane_trusted(lane, ref);
    bool is_counted = LIKELY(ref && record->countdown);
    if (is_counted) {
        record_prefetch_later(lane, record);
        frame_skips_clock(lane, record);
        record->calls++;
        top->context = record->context;
    }
    lane_release(lane);
    return is_counted;
}

/* Closes the top frame, whose call succeeded. It is timed if `start` is not 0. */
INLINE void fast_finish(struct lane *lane, struct profile_frame *frame,
                        struct profile_record *record, uint64_t start, uint64_t end,
                        uint64_t amount)
{
    record_prefetch_later(lane, record);
    if (LIKELY(start) && UNLIKELY(!duration_add_inline(lane, frame, record, start, end - start)))
        record = duration_add_success(lane, frame, end);
    record->amount += amount;
    frame_pop(lane, frame);
}

/* The same, now. Returns the time, or 0 if the call was not timed. */
INLINE uint64_t fast_close(struct lane *lane, struct profile_frame *frame, uint64_t amount)
{
    uint64_t start = frame->start_ticks;
    struct profile_record *record = lane_at(lane, SHARED(frame->record));
    uint64_t end = LIKELY(start) ? arch_ticks() : 0;
    fast_finish(lane, frame, record, start, end, amount);
    return end;
}

/* Ends the call made at `position`, which succeeded, and returns its lane, still busy; or else
 * returns NULL. The caller has seen gate.fast (or GATE_FAST) since the call returned. */
INLINE struct lane *fast_leave_busy(uintptr_t position, uint64_t amount, uint64_t *end_ticks)
{
    struct lane *lane = fast_acquire(position);
    if (UNLIKELY(!lane))
        return NULL;
    if (UNLIKELY(lane->top->stack_pointer != position || lane->top == lane->frames)) {
        lane_release(lane);
        return NULL;
    }
    *end_ticks = fast_close(lane, lane->top, amount);
    return lane;
}

/* The same for a caller that has no more to do in the lane. */
INLINE bool fast_leave(uintptr_t position, uint64_t amount, uint64_t *end_ticks)
{
    struct lane *lane = fast_leave_busy(position, amount, end_ticks);
    if (LIKELY(lane))
        lane_release(lane);
    return lane;
}

/* Ends an annotation that is the innermost frame, or returns false. */
INLINE bool fast_end(struct probe_token token, uintptr_t position, uint64_t *end_ticks)
{
    struct lane *lane = LIKELY(gate.fast) ? fast_acquire(position) : NULL;
    if (UNLIKELY(!lane))
        return false;
    struct profile_frame *top = lane->top;
    bool found = lane_trusted(lane, top->record) == token.record &&
                 top->start_ticks == token.start_ticks && top != lane->frames;
    if (LIKELY(found))
        *end_ticks = fast_close(lane, top, 0);
    lane_release(lane);
    return found;
}

#endif
