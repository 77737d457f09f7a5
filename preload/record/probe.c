#include "preload/record/probe.h"

#include "preload/history/history.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/record/duration.h"
#include "preload/record/fast.h"
#include "preload/record/frames.h"
#include "preload/record/lanes.h"
#include "preload/record/probe_call.h"
#include "preload/record/record.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"
#include "preload/thread/open_guard.h"

/* A longer chain of tail calls replaces its last link, so that it cannot take a frame for each. */
enum { LONGEST_TAIL_CHAIN = 8 };

static probe_observer *observer;

void probe_observe(probe_observer *new_observer, uint32_t groups)
{
    /* Pairs with the acquire in notify(). */
    __atomic_store_n(&observer, new_observer, __ATOMIC_RELEASE);
    gate_set_detour(DETOUR_OBSERVER, new_observer);
    for (enum catalog_group group = 0; group < GROUP_COUNT; group++)
        gate_set_detour(DETOUR_GROUP << group, groups >> group & 1);
}

static void notify(struct lane *lane, struct probe_event event)
{
    probe_observer *current = __atomic_load_n(&observer, __ATOMIC_ACQUIRE);
    if (current)
        current(lane, &event);
}

static void describe_op(uint32_t id, struct text *out)
{
    struct op op = {.name = "?"};
    op_describe(id, &op);
    text_format(out, op_class_is_annotation(op.op_class) ? "%.200s" : "%.200s(…)", op.name);
}

static void log_unrecorded(const struct probe_call *call, enum probe_reason reason)
{
    const struct lane *lane = lane_own();
    TEXT_LOCAL(line, LOG_LINE_BYTES);
    if (call->describe)
        call->describe(call, &line);
    else
        describe_op(call->op, &line);
    if (reason == REASON_GUARDED)
        log_line(LOG_SETUP, "%s guarded: depth %u", line.bytes, lane_locals.guard);
    else if (reason == REASON_TOO_DEEP)
        log_line(LOG_SETUP, "%s guarded: depth %ld", line.bytes,
                 lane ? lane->top - lane->frames : 0);
    else
        log_line(LOG_SETUP, "%s ignored: %s", line.bytes,
                 reason == REASON_PAUSED ? "paused" : "not selected");
}

void probe_log_unrecorded(const struct probe_call *call, enum probe_reason reason)
{
    if (gate_detours & DETOUR_LOG &&
        (run_settings.verbose >= LOG_UNRECORDED || op_first_time(call->op, reason)))
        ON_SIDE_STACK(log_unrecorded, call, reason);
}

static void log_recorded(const struct probe_result *result, const struct probe_event *event)
{
    TEXT_LOCAL(line, LOG_LINE_BYTES);
    if (result->describe)
        result->describe(result, &line);
    else
        describe_op(event->op, &line);
    if (event->end_ticks) {
        text_add(&line, " <");
        text_duration(&line, clock_to_ns(event->end_ticks - event->start_ticks));
        text_add(&line, ">");
    }
    log_line(LOG_RECORDED, "%s", line.bytes);
}

static bool admits(const struct probe_call *call)
{
    if (UNLIKELY(lane_locals.guard)) {
        open_guard_note_call(call->position);
        probe_log_unrecorded(call, REASON_GUARDED);
        return false;
    }
    if (UNLIKELY(!gate.ready))
        return false;
    if (UNLIKELY(gate_paused())) {
        probe_log_unrecorded(call, REASON_PAUSED);
        return false;
    }
    return true;
}

static void drop_last_link(struct lane *lane)
{
    static bool noted;
    frames_close(lane, lane->top, lane_at(lane, lane->top->record), clock_now());
    if (!__atomic_load_n(&noted, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
        gap_note(GAP_FOLDED_DETAIL, "tail calls",
                 "in a long chain of them, the later links all have the seventh as their parent; "
                 "counts and self times are exact");
}

/* Leaves only the frames that enclose the call. */
static void settle(struct lane *lane, const struct probe_call *call)
{
    if (LIKELY(lane->top->stack_pointer > call->position && !lane_locals.signal_stack_bytes))
        return;
    bool tail = arch_is_stub(call->site);
    frames_abandon(lane, lane->frames, call->position - tail, 0);
    if (tail && lane->top - lane->frames >= LONGEST_TAIL_CHAIN &&
        lane->top[1 - LONGEST_TAIL_CHAIN].stack_pointer == call->position)
        drop_last_link(lane);
}

static enum probe_verdict spill(const struct probe_call *call)
{
    op_spill(call->op, 1, 0, call->amount);
    return PROBE_SPILLED;
}

static enum probe_verdict open_frame(struct lane *lane, const struct probe_call *call,
                                     struct probe_token *token)
{
    settle(lane, call);
    if (UNLIKELY(lane->top >= lane->last)) {
        if ((size_t)(lane->top - lane->frames) >= run_settings.depth) {
            probe_log_unrecorded(call, REASON_TOO_DEEP);
            return PROBE_IGNORED;
        }
        if (!lane_grow_frames(lane))
            return spill(call);
    }
    profile_ref ref = record_for(lane, lane->top->context, call);
    if (UNLIKELY(!ref))
        return spill(call);
    struct profile_record *record = token->record = lane_at(lane, ref);
    if (call->amount)
        duration_ask(lane, record, call->amount);
    lane->top[1].start_ticks = 0;
    struct profile_frame *frame =
        frame_push(lane, record, ref, frame_position(lane->top, call->position, call->extent));
    if (UNLIKELY(gate_detours & DETOUR_OBSERVER))
        notify(lane, (struct probe_event){.op = call->op, .site = arch_real_site(call->site)});
    if ((call->may_block && lane->countdown_step) || !frame_skips_clock(lane, record))
        frame->start_ticks = token->start_ticks = clock_now();
    return PROBE_OPEN;
}

enum probe_verdict probe_enter(const struct probe_call *call, struct probe_token *token)
{
    *token = (struct probe_token){0};
    if (!admits(call))
        return PROBE_IGNORED;
    struct lane *lane = lane_acquire(call->position);
    if (UNLIKELY(!lane))
        return spill(call);
    /* A strict pause waits only for the lanes that it finds busy. */
    enum probe_verdict verdict = gate_paused() ? PROBE_IGNORED : open_frame(lane, call, token);
    lane_release(lane);
    return verdict;
}

struct probe_token probe_enter_through(uint32_t op, uintptr_t site, uintptr_t position,
                                       uint64_t subject)
{
    struct probe_call call = {.op = op, .site = site, .position = position, .subject = subject};
    struct probe_token token;
    call.through.key = through_find_known(site, position, 0);
    return call.through.key && fast_enter(call, &token) ? token : (struct probe_token){0};
}

/* Tells the log and the observer of a frame that has closed. Their time is nobody's self time. */
static void announce(struct lane *lane, const struct probe_result *result,
                     const struct profile_frame *closed, uint64_t end_ticks)
{
    const struct profile_record *record = lane_at(lane, closed->record);
    struct probe_event event = {
        record_op(record),   true,
        result->outcome,     arch_real_site(through_return_address(record->key_site)),
        closed->start_ticks, end_ticks,
        result->amount};
    if (run_settings.verbose >= LOG_RECORDED)
        ON_SIDE_STACK(log_recorded, result, &event);
    if (gate_detours & DETOUR_OBSERVER)
        notify(lane, event);
    if (end_ticks && gate_detours & ~(uint32_t)DETOUR_CLOCK)
        lane->top->child_ticks += (int64_t)(clock_now() - end_ticks);
}

static uint64_t close_frame(struct lane *lane, struct profile_frame *frame,
                            const struct probe_result *result, uintptr_t abandon_up_to)
{
    uint64_t end_ticks = frame->start_ticks ? clock_now() : 0;
    if (UNLIKELY(frame != lane->top))
        frames_abandon(lane, frame, abandon_up_to, 0);
    struct profile_frame closed = *frame;
    frames_finish(lane, frame, result, end_ticks);
    if (UNLIKELY(gate_detours))
        announce(lane, result, &closed, end_ticks);
    return end_ticks;
}

bool probe_leave(const struct probe_result *result, uint64_t *end_ticks)
{
    *end_ticks = 0;
    struct lane *lane = lane_locals.guard ? NULL : lane_acquire(result->position);
    if (UNLIKELY(!lane))
        return false;
    struct profile_frame *frame = frames_find(lane, result->position);
    if (LIKELY(frame))
        *end_ticks = close_frame(lane, frame, result, result->position);
    lane_release(lane);
    return frame;
}

/* Adds a duration that has no frame on the stack, and so no parent or children. */
static void add_detached(struct lane *lane, profile_ref ref, uintptr_t position,
                         uint64_t start_ticks, uint64_t end_ticks)
{
    struct profile_frame pair[2] = {[1] = {.start_ticks = start_ticks, .record = ref}};
    if (start_ticks && end_ticks)
        duration_add(lane, &pair[1], lane_at(lane, ref), end_ticks - start_ticks);
    if (UNLIKELY(gate_detours))
        announce(lane, &(struct probe_result){.position = position}, &pair[1],
                 start_ticks ? end_ticks : 0);
}

/* A token may be a forking parent's, another thread's, or never have been set. */
static bool is_own_record(const struct lane *lane, profile_ref ref)
{
    const struct profile_record *record = lane_at(lane, ref);
    uint64_t end = (uint64_t)ref * PROFILE_REF_UNIT + sizeof *record;
    return ref && end <= mapping_store.header->committed_bytes &&
           end <= mapping_store.mapped_bytes &&
           record_find(lane, record->key_site, record->key_place, record->key_object) == ref;
}

uint64_t probe_end(struct probe_token token, uintptr_t position)
{
    struct lane *lane = token.record && !lane_locals.guard ? lane_acquire(position) : NULL;
    if (!lane)
        return 0;
    profile_ref ref = mapping_ref(token.record);
    struct profile_frame *frame = lane->top;
    /* Sampling may have begun to time a frame whose token has no start. */
    while (frame > lane->frames &&
           (frame->record != ref || (token.start_ticks && frame->start_ticks != token.start_ticks)))
        frame--;
    uint64_t end_ticks = 0;
    if (frame > lane->frames) {
        end_ticks =
            close_frame(lane, frame, &(struct probe_result){.position = position}, position);
    } else if (token.start_ticks && is_own_record(lane, ref)) {
        /* A switch of stacks dropped its frame. */
        end_ticks = clock_now();
        add_detached(lane, ref, position, token.start_ticks, end_ticks);
    }
    lane_release(lane);
    return end_ticks;
}

void probe_span(const struct probe_call *call, uint64_t start_ticks, uint64_t end_ticks)
{
    /* Like a call, a range that began before a pause is timed to its end. */
    bool spans_pause = start_ticks && gate.ready && !lane_locals.guard;
    if (!spans_pause && !admits(call))
        return;
    struct lane *lane = lane_acquire(call->position);
    if (!lane) {
        spill(call);
        return;
    }
    settle(lane, call);
    history_advance(lane, HISTORY_CALLS, lane->countdown_step ? end_ticks ?: clock_now() : 0);
    /* A range that began elsewhere is not inside whatever is open here. */
    bool inside = !start_ticks || start_ticks >= lane->top->start_ticks;
    profile_ref ref = record_for(lane, inside ? lane->top->context : 0, call);
    if (ref) {
        ((struct profile_record *)lane_at(lane, ref))->calls++;
        if (gate_detours & DETOUR_OBSERVER)
            notify(lane, (struct probe_event){.op = call->op, .site = arch_real_site(call->site)});
        add_detached(lane, ref, call->position, lane->countdown_step ? start_ticks : 0, end_ticks);
    } else {
        spill(call);
    }
    lane_release(lane);
}

void probe_unwind(uintptr_t position)
{
    while (lane_locals.guard && lane_is_over(lane_locals.guard_position, position))
        guard_lower();
    descriptor_call_end(position);
    if (!gate.ready || lane_locals.guard || !lane_locals.own ||
        lane_locals.own->detour & LANE_SHARED)
        return;
    /* A lane whose probe goes on is left alone; the others are held while they are put in order. */
    for (struct lane *lane = lane_locals.own; lane && lane->tid == lane_locals.own->tid;
         lane = lane->inner) {
        if (lane->busy && !lane_is_over(lane->busy, position))
            continue;
        __atomic_store_n(&lane->busy, ARCH_CALL_POSITION(), __ATOMIC_RELAXED);
        SIGNAL_FENCE();
        if (lane->top > lane->frames)
            frames_abandon(lane, lane->frames, position, clock_now());
        lane_release(lane);
    }
}
