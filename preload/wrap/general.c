#include "preload/wrap/general.h"

#include <errno.h>

#include "common/format/waiting.h"
#include "preload/cpu/sampler.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/record/fast.h"
#include "preload/record/lanes.h"
#include "preload/record/late_subject.h"
#include "preload/record/probe.h"
#include "preload/record/probe_call.h"
#include "preload/record/shared_probe.h"
#include "preload/runtime/reserve.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/attachment.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/lane.h"
#include "preload/thread/readable.h"
#include "preload/wrap/blocks/anonymous.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/describe.h"
#include "preload/wrap/call/locks.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/call/result.h"
#include "preload/wrap/call/subject.h"
#include "preload/wrap/choice.h"
#include "preload/wrap/effects/fate_effects.h"
#include "preload/wrap/effects/file_effects.h"
#include "preload/wrap/effects/host_effects.h"
#include "preload/wrap/effects/mapping_calls.h"
#include "preload/wrap/effects/process_effects.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/waits/contention.h"
#include "preload/wrap/waits/relock.h"

INLINE bool acquires(const struct catalog_row *row)
{
    return row->flags & OP_ACQUIRES;
}

INLINE void prepare(struct wrap_call *call, enum catalog_id symbol, uintptr_t site,
                    uintptr_t position)
{
    const struct catalog_row *alias = &catalog_rows[symbol];
    for (int i = alias->extra; i < CATALOG_ARGUMENTS - 1; i++)
        call->arguments[i] = call->arguments[i + 1];
    call->row = &catalog_rows[alias->base];
    call->probe = (struct probe_call){
        .op = alias->base, .site = site, .position = position, .describe = describe_call};
    call->result = (struct probe_result){.position = position, .describe = describe_result};
    call->verdict = PROBE_IGNORED;
    call->subject_index = catalog_subject(call->row);
    call->file = 0;
    call->subject_is_late = call->on_fifo = false;
    call->suspicion = SUSPECT_NOTHING;
    attachment_check_command();
    call->attachment = attachment.number;
    call->ready = LIKELY(gate.fast) || runtime_ready();
    call->selected = call->ready && (gate.modes[symbol] == GATE_FAST || choice_selects(symbol));
    call->next = next_of(symbol); /* which the choice may have changed */
    if (UNLIKELY(!call->ready) && call->next && runtime_is_untraced() &&
        !catalog_acts(call->row, STARTS_PROGRAM))
        gate_set_mode(symbol, GATE_SKIP);
}

void wrap_prepare(struct wrap_call *call, enum catalog_id symbol, uintptr_t site,
                  uintptr_t position)
{
    prepare(call, symbol, site, position);
}

static void effects_before(struct wrap_call *call, bool records)
{
    enum catalog_effect effect = call->row->effect;
    if (records && catalog_acts(call->row, MAY_CONTEND))
        contention_before(call);
    if (records && relock_depends_on(call->row, call->arguments))
        relock_note(call->arguments[effect == DOES_CONDITION_WAIT], clock_now());
    if (catalog_acts(call->row, ON_FATE)) {
        fate_effects_before(call);
    } else if (catalog_acts(call->row, ON_HOST)) {
        host_effects_before(call);
    } else if (catalog_acts(call->row, ON_PROCESS)) {
        readable_doubt();
        process_effects_before(call);
    } else if (catalog_acts(call->row, ON_FILES)) {
        file_effects_before(call);
    } else if (effect == DOES_CONDITION_WAIT) {
        call->holder = lane_locals.own;
        const struct profile_hold *hold = holds_release(call->arguments[1], 0);
        call->hold = hold ? *hold : (struct profile_hold){0};
    }
}

INLINE bool enter_quickly(struct wrap_call *call)
{
    const struct probe_call *probe = &call->probe;
    if (UNLIKELY(probe->may_block))
        return fast_enter(*probe, &call->token);
    call->token = shared_probe_enter(probe->op, probe->site, probe->position, probe->subject);
    return call->token.record;
}

/* A thread that libc starts for itself shows only by the first calloc() that is made for it. */
INLINE enum probe_verdict enter_slowly(struct wrap_call *call)
{
    sampler_keep_signal();
    return probe_enter(&call->probe, &call->token);
}

INLINE bool began_light(const struct wrap_call *call)
{
    return call->verdict == PROBE_OPEN && call->token.record &&
           call->token.record->flags & RECORD_LIGHT;
}

INLINE void begin(struct wrap_call *call)
{
    if (UNLIKELY(!call->ready))
        return;
    bool records = call->selected && !lane_locals.guard && !gate_paused();
    if (LIKELY(records) && (LIKELY(lane_locals.own) || lane_own()))
        subject_find(call);
    if (acquires(call->row)) {
        call->lock_state = lock_state_before(call->row, call->arguments[0]);
        call->probe.may_block = call->lock_state == LOCK_TAKEN && call->row->effect != DOES_TRYLOCK;
    } else if (call->row->effect) {
        effects_before(call, records);
    }
    if (LIKELY(records))
        call->verdict = LIKELY(gate.fast) && enter_quickly(call) ? PROBE_OPEN : enter_slowly(call);
    else if (call->selected && lane_locals.guard && call->probe.site) /* for the log and a gap */
        call->verdict = probe_enter(&call->probe, &call->token);
    else if (gate_detours & DETOUR_LOG && call->row->group != GROUP_NONE && call->probe.site)
        probe_log_unrecorded(&call->probe, lane_locals.guard ? REASON_GUARDED
                                           : call->selected  ? REASON_PAUSED
                                                             : REASON_NOT_SELECTED);
    if (call->probe.subject == PROBE_LIGHT && began_light(call))
        call->token.record->subject = name_ref(call->file);
    if (UNLIKELY(call->on_fifo))
        subject_mark_fifo(call);
    if (UNLIKELY(call->suspicion))
        contention_begun(call);
    /* Only errno tells a failure from the end of a folder. */
    if (UNLIKELY(call->row->result == RETURNS_ENTRY)) {
        call->error = errno;
        errno = 0;
    }
}

void wrap_begin(struct wrap_call *call)
{
    begin(call);
}

/* False if the call is still to be ended. Naming its subject is no part of its duration. */
static NOINLINE bool end_with_late_subject(struct wrap_call *call, uint64_t *end_ticks)
{
    if (call->verdict != PROBE_OPEN || (call->subject_is_late && !subject_may_change(call)))
        return false;
    *end_ticks = call->token.start_ticks && gate.fast ? arch_ticks() : 0;
    if (call->subject_is_late)
        subject_find_late(call);
    else if (*end_ticks && clock_to_ns(*end_ticks - call->token.start_ticks) >= WAITING_LEAST_NS &&
             subject_is_read_fifo(call))
        subject_mark_fifo(call);
    return late_subject_leave(&call->probe, name_is_light(call->file), &call->result, *end_ticks,
                              &call->token);
}

/* Returns the time at which the call ended, or 0. */
INLINE uint64_t record_end(struct wrap_call *call)
{
    uint64_t end_ticks = 0;
    const struct probe_result *result = &call->result;
    if (call->verdict == PROBE_IGNORED ||
        ((call->subject_is_late || began_light(call)) && end_with_late_subject(call, &end_ticks)) ||
        (call->verdict == PROBE_OPEN &&
         ((LIKELY(!result->outcome && gate.fast) &&
           shared_probe_leave(result->position, result->amount, &end_ticks)) ||
          probe_leave(result, &end_ticks))))
        return end_ticks;
    bool failed = result->outcome & ~(uint32_t)OUTCOME_CONTENDED;
    if (failed || result->amount)
        op_spill(call->probe.op, 0, failed, result->amount);
    call->verdict = PROBE_SPILLED;
    return 0;
}

static void end_acquisition(struct wrap_call *call)
{
    bool acquired = !call->result.outcome || call->result.outcome == EOWNERDEAD;
    bool contended = call->probe.may_block || (acquired && call->lock_state == LOCK_FREE &&
                                               lock_had_to_queue(call->row, call->arguments[0]));
    if (contended && (acquired || call->result.outcome == ETIMEDOUT))
        call->result.outcome |= OUTCOME_CONTENDED;
    struct lane *holder = lane_locals.own;
    uint64_t end_ticks = record_end(call);
    if (!acquired || call->verdict != PROBE_OPEN)
        return;
    /* Taking a recursive mutex again adds nothing to the time that it is held. */
    bool again = call->lock_state == LOCK_OURS;
    uint32_t weight = contended ? 1 : holds_weight(call->token.record);
    holds_add(holder, (struct profile_hold){(uint64_t)call->arguments[0], again ? 0 : end_ticks,
                                            mapping_ref(call->token.record), again ? 0 : weight});
}

static void end_wait(struct wrap_call *call)
{
    if (call->suspicion) {
        contention_after(call);
    } else if (call->row->effect == DOES_CONDITION_WAIT && call->verdict == PROBE_OPEN) {
        uint64_t start_ticks = relock_began(call);
        if (start_ticks && choice_selects(CATALOG_cond_relock))
            relock_record(call, start_ticks);
    }
}

static void end_with_effects(struct wrap_call *call)
{
    enum catalog_effect effect = call->row->effect;
    bool succeeded = !call->result.outcome;
    /* These come first, as a forked child must not end its parent's call. */
    if (catalog_acts(call->row, ON_FATE))
        fate_effects_after(call, succeeded);
    else if (catalog_acts(call->row, ON_HOST))
        host_effects_after(call, succeeded);
    else if (catalog_acts(call->row, ON_PROCESS))
        process_effects_after(call, succeeded);
    else if (catalog_acts(call->row, MAY_CONTEND))
        end_wait(call);
    uint64_t end_ticks = record_end(call);
    if (catalog_acts(call->row, ON_FILES)) {
        file_effects_after(call, succeeded);
        if (succeeded && end_ticks && (effect == DOES_OPEN || effect == DOES_OPEN_STREAM))
            subject_note_open(call, end_ticks);
    } else if (effect == DOES_UNLOCK && succeeded) {
        holds_release(call->arguments[0],
                      call->verdict == PROBE_OPEN ? call->token.start_ticks : 0);
    } else if (effect == DOES_CONDITION_WAIT && call->hold.address) {
        if (call->hold.start_ticks)
            call->hold.start_ticks = end_ticks ? end_ticks : clock_now();
        holds_add(call->holder, call->hold);
    }
}

INLINE long end(struct wrap_call *call, long value)
{
    if (UNLIKELY(!call->ready))
        return value;
    if (UNLIKELY(call->attachment != attachment.number || (!gate.ready && !runtime_ready()))) {
        if (call->row->result == RETURNS_ENTRY && !errno)
            errno = call->error;
        return value;
    }
    call->value = value;
    result_decode(call);
    if (UNLIKELY(call->row->result == RETURNS_ENTRY) && !errno)
        errno = call->error;
    if (!call->row->effect)
        record_end(call);
    else if (acquires(call->row))
        end_acquisition(call);
    else
        end_with_effects(call);
    if (call->probe.op == CATALOG_fstat && !call->result.outcome)
        descriptors_note_status((int)call->arguments[0], (const struct stat *)call->arguments[1]);
    return value;
}

long wrap_end(struct wrap_call *call, long value)
{
    return end(call, value);
}

static void log_unsupported(const struct wrap_call *call)
{
    TEXT_LOCAL(line, LOG_LINE_BYTES);
    describe_call(&call->probe, &line);
    log_line(LOG_PROBLEMS, "%s ignored: no next definition", line.bytes);
}

NOINLINE long wrap_unsupported(const struct wrap_call *call)
{
    enum { REASON_UNDEFINED = REASON_NOT_SELECTED + 1 };
    if (op_first_time(call->probe.op, REASON_UNDEFINED) || run_settings.verbose >= LOG_UNRECORDED)
        ON_SIDE_STACK(log_unsupported, call);
    return result_unsupported(call->row->result);
}

/* Whether the call may have failed for want of address space. */
INLINE bool ran_out_of_room(const struct wrap_call *call, long value)
{
    enum catalog_result result = call->row->result;
    return (result == RETURNS_BLOCK || result == RETURNS_ALIGNED || result == RETURNS_MAPPING ||
            call->probe.op == CATALOG_pthread_create) &&
           !result_is_success(result, value);
}

/* Another process can set a limit on address space at any time, and nothing tells of it. So a call
 * that the profile's reserve may have failed is made again without that. */
static NOINLINE long try_again(const struct wrap_call *call, wrap_function *real, long value)
{
    const long *words = call->arguments;
    /* A realloc() to no bytes has freed its block. */
    bool has_asked = call->row->result != RETURNS_BLOCK || result_block_bytes(call->row, words);
    if (!call->ready || !has_asked || !reserve_shrink(window_address_share()))
        return value;
    return real(words[0], words[1], words[2], words[3], words[4], words[5]);
}

long wrap_general(WORDS, enum catalog_id symbol, void *next, uintptr_t site, uintptr_t position)
{
    struct wrap_call call;
    call.arguments[0] = a;
    call.arguments[1] = b;
    call.arguments[2] = c;
    call.arguments[3] = d;
    call.arguments[4] = e;
    call.arguments[5] = f;
    prepare(&call, symbol, site, position);
    wrap_function *real = next ? next : call.next;
    if (UNLIKELY(!real))
        return wrap_unsupported(&call);
    if (UNLIKELY(call.row->effect == DOES_UNMAP))
        real = mapping_calls_divert(&call) ?: anonymous_stand_in(&call) ?: real;
    begin(&call);
    long value = real(a, b, c, d, e, f);
    if (UNLIKELY(ran_out_of_room(&call, value)))
        value = try_again(&call, real, value);
    return end(&call, value);
}

long wrap_resume_on_path(long a, long b, long c, long d, long value, enum catalog_id symbol,
                         struct probe_token token, uintptr_t site, uintptr_t position)
{
    if (attachment_thread_is_stale())
        return value;
    struct wrap_call call = {.arguments = {a, b, c, d}, .token = token};
    wrap_prepare(&call, symbol, site, position);
    call.verdict = PROBE_OPEN;
    call.subject_is_late = true;
    return wrap_end(&call, value);
}

long wrap_resume(long a, long b, long c, long d, long value, enum catalog_id symbol,
                 struct probe_token token, uintptr_t position)
{
    if (attachment_thread_is_stale())
        return value;
    struct wrap_call call = {.arguments = {a, b, c, d}, .token = token, .lock_state = LOCK_FREE};
    wrap_prepare(&call, symbol, 0, position);
    call.verdict = PROBE_OPEN;
    if (call.row->effect == DOES_CLOSE)
        call.descriptor = (int)a;
    if (ran_out_of_room(&call, value))
        value = try_again(&call, call.next, value);
    return wrap_end(&call, value);
}
