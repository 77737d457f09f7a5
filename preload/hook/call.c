#include "preload/hook/call.h"

#include "common/format/catalog.h"
#include "common/format/function_rule.h"
#include "preload/budget/budget.h"
#include "preload/hook/function.h"
#include "preload/hook/inside/part.h"
#include "preload/hook/loader.h"
#include "preload/hook/modules/module.h"
#include "preload/hook/return_stub.h"
#include "preload/hook/thunk.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/profile/op.h"
#include "preload/record/fast.h"
#include "preload/record/lanes.h"
#include "preload/record/probe.h"
#include "preload/record/probe_call.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/lane.h"

enum { HOT_CALLS = 256 };

INLINE struct probe_call describe(const struct stub_call *call, const struct hook *hook,
                                  uint32_t op)
{
    return (struct probe_call){
        .op = op,
        .extent = EXTENT_CALL,
        .site = call->site,
        .position = (uintptr_t)(call + 1),
        .amount = hook_asked_bytes(hook, call->arguments[0]),
    };
}

/* A signal handler must not find the stub half written. */
static void set_stub(struct profile_record *record, uint32_t stub, uintptr_t position)
{
    struct lane *lane = lane_acquire(position);
    if (!lane)
        return;
    record->stub = stub;
    /* The call has not begun yet, and finding its stub is no part of it. */
    if (lane->top->stack_pointer == position && lane->top->start_ticks)
        lane->top->start_ticks = clock_now();
    lane_release(lane);
}

static NOINLINE ARCH_KEEPS_REGISTERS void move_home(const struct stub_call *call,
                                                    struct profile_record *record)
{
    if (return_stub_leads_to(record->stub, call->site) && return_stub_claim_home(call->site))
        set_stub(record, return_stub_home(call->site), (uintptr_t)(call + 1));
}

/* In Python, return addresses share a record, which has the stub of only one. Those of a hot record
 * move home, where they are found without it. Without a stub, nothing else would end the call. */
static NOINLINE void take_own_stub(struct stub_call *call, struct profile_record *record)
{
    uint32_t home = return_stub_home(call->site);
    bool is_hot = record->calls >= HOT_CALLS;
    if (is_hot && return_stub_is_home(call->site)) {
        call->next = stub_pool[home];
        return;
    }
    uint32_t stub =
        is_hot && return_stub_claim_home(call->site) ? home : return_stub_for(call->site);
    call->next = stub_pool[stub];
    if (stub)
        set_stub(record, stub, (uintptr_t)(call + 1));
    else
        call_end((uintptr_t)(call + 1));
}

/* A tail call's record keeps stub 0: it returns through the stub that is its return address. */
INLINE bool enter_inline(struct stub_call *call, const struct hook *hook, bool hasty, uint64_t key)
{
    struct probe_token token;
    call->target = __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
    struct probe_call probe = describe(call, hook, __atomic_load_n(&hook->op, __ATOMIC_RELAXED));
    probe.hasty = hasty;
    if (hasty)
        probe.amount = 0;
    probe.through.key = key;
    if (UNLIKELY(!fast_enter(probe, &token)))
        return false;
    uint32_t home = return_stub_home(probe.site), known = token.record->stub;
    call->next = stub_pool[home];
    /* Keeps the test below a branch, so that the jump does not depend on `known`. That comes from
     * the profile, so it is checked: another process must not choose where this one returns. */
    SIGNAL_FENCE();
    if (UNLIKELY(known != home || !return_stub_leads_to(home, probe.site))) {
        bool is_own = return_stub_leads_to(known, probe.site);
        call->next = stub_pool[is_own ? known : 0];
        if (key && !is_own && !arch_is_stub(probe.site))
            take_own_stub(call, token.record);
        if (UNLIKELY(token.record->calls % HOT_CALLS == 0))
            move_home(call, token.record);
    }
    return true;
}

/* In Python nearly every record has a key for its site, so a search by return address fails. */
INLINE bool expects_keys(void)
{
    return gate.interpreter_bytes;
}

static NOINLINE ARCH_KEEPS_REGISTERS void enter_searching(struct stub_call *call)
{
    if (expects_keys() || !enter_inline(call, thunk_static_hook(call->hook), false, 0))
        call->next = stub_retry;
}

/* Every register that this uses must be saved, so a search, or a call with a size, is left to a
 * function of its own. */
ARCH_KEEPS_REGISTERS void stub_enter(void)
{
    struct stub_call *call = (struct stub_call *)ARCH_CALL_POSITION();
    const struct hook *hook = thunk_static_hook(call->hook);
    if (UNLIKELY(__atomic_load_n(&hook->op, __ATOMIC_RELAXED) == HOOK_PASSES)) {
        call->target = __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
        call->next = stub_pool[0];
    } else if (UNLIKELY(!gate.fast || gate_paused())) {
        call->next = stub_retry;
    } else if (UNLIKELY(hook->size_mask || !enter_inline(call, hook, true, 0))) {
        enter_searching(call);
    }
}

static uint32_t register_op(const struct hook *hook)
{
    const struct catalog_row *row = catalog_find(hook->name);
    if (row && row->group != GROUP_NONE)
        return row->base;
    if (hook->rule == RULE_RING_SUBMIT || hook->rule == RULE_RING_WAIT)
        gap_note_ring();
    return function_op(hook->name, hook->library, hook->rule);
}

/* Undoes the stub of a traced function that made this call as its tail call. */
static void restore_caller(struct stub_call *call)
{
    if (arch_is_stub(call->site)) {
        call->site = arch_real_site(call->site);
        call_end((uintptr_t)(call + 1));
    }
}

/* Returns the stub that the call is to take. */
static uint32_t begin(struct probe_call *probe)
{
    uint32_t stub = arch_is_stub(probe->site) ? 0 : return_stub_for(probe->site);
    if (!stub && !arch_is_stub(probe->site)) {
        /* With its own site, the record would let the inline path open a frame that never ends. */
        probe->site = 0;
        probe_span(probe, 0, 0);
        return 0;
    }
    struct probe_token token;
    if (probe_enter(probe, &token) != PROBE_OPEN)
        return 0;
    /* A signal handler's new records may already have left a hint in the stub's place. */
    if (stub && !return_stub_leads_to(token.record->stub, probe->site) &&
        !(token.record->flags & RECORD_COARSE))
        set_stub(token.record, stub, probe->position);
    return stub;
}

uint32_t call_admit(struct hook *hook)
{
    /* The return address cannot tell who calls: after a callback's tail call, it lies in the
     * library that invoked the callback, which may well define this function too. */
    uint32_t op = __atomic_load_n(&hook->op, __ATOMIC_RELAXED);
    if (!hook->name || op == HOOK_PASSES || !runtime_ready())
        return HOOK_PASSES;
    if (op == OP_NONE && (op = register_op(hook)) == OP_NONE) {
        gap_note(GAP_UNTRACED_CALLS, hook->name, "no memory to count it in");
        return HOOK_PASSES;
    }
    if (hook->rule == RULE_REAL_CALLER)
        return op;
    if (budget_stops_counting(op))
        op = HOOK_PASSES;
    __atomic_store_n(&hook->op, op, __ATOMIC_RELAXED);
    return op;
}

static void enter_hook(struct stub_call *call, struct hook *hook)
{
    call->target = __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
    if (gate.fast && gate_paused() && hook->rule != RULE_REAL_CALLER)
        return;
    struct probe_call probe = describe(call, hook, call_admit(hook));
    if (hook->rule == RULE_REAL_CALLER) {
        if (probe.op != HOOK_PASSES)
            probe_span(&probe, 0, 0);
        restore_caller(call);
    } else if (probe.op != HOOK_PASSES) {
        call->next = stub_pool[begin(&probe)];
    }
}

/* The inline path again, for a call that library code made. */
INLINE bool enter_through(struct stub_call *call, uintptr_t frame)
{
    if (call->hook < 0 || !gate.fast || gate_paused())
        return false;
    uint64_t key = through_find_known(call->site, (uintptr_t)(call + 1), frame);
    return (key || expects_keys()) && enter_inline(call, thunk_hook(call->hook), false, key);
}

ARCH_KEEPS_REGISTERS void stub_enter_slowly(void)
{
    struct stub_call *call = (struct stub_call *)ARCH_CALL_POSITION();
    /* The thunks leave the frame pointer as the program had it. */
    if (enter_through(call, *(const uintptr_t *)__builtin_frame_address(0)))
        return;
    call->next = stub_pool[0];
    if (call->hook >= 0 && thunk_hook(call->hook)->is_gate) {
        call->target = part_route(thunk_hook(call->hook), call);
    } else if (call->hook >= 0) {
        enter_hook(call, thunk_hook(call->hook));
    } else {
        restore_caller(call);
        call->target = loader_route(call->hook, call->site, call->arguments);
    }
}

bool call_end_once(uintptr_t position, uint64_t bytes)
{
    uint64_t end_ticks;
    return runtime_ready() &&
           probe_leave(&(struct probe_result){.position = position, .amount = bytes}, &end_ticks);
}

void call_end(uintptr_t position)
{
    while (call_end_once(position, 0)) {
    }
}

/* An operator new that throws has allocated nothing, and nor have the forms that passed the request
 * on to it. Only one that returns through a stub has counted its bytes already. */
static void take_back_bytes(struct lane *lane, const struct profile_frame *frame)
{
    uint64_t bytes = duration_take_asked(lane, frame);
    while (bytes && --frame > lane->frames && duration_asked(lane, frame)->bytes == bytes)
        bytes = duration_take_asked(lane, frame);
}

/* Its position is known only to the unwinder, which may be linked statically. But calls are unwound
 * innermost first, so it is the innermost hooked call above this code. */
void call_end_unwound(uintptr_t below)
{
    struct lane *lane = gate.ready ? lane_acquire(below) : NULL;
    if (!lane)
        return;
    const struct profile_frame *frame = lane->top;
    while (frame > lane->frames &&
           (frame->stack_pointer <= below || frame->stack_pointer & FRAME_KIND_MASK ||
            record_op(lane_at(lane, frame->record)) < CATALOG_COUNT))
        frame--;
    uintptr_t position = frame > lane->frames ? frame->stack_pointer : 0;
    if (position)
        take_back_bytes(lane, frame);
    lane_release(lane);
    if (position)
        call_end(position);
}

static NOINLINE ARCH_KEEPS_REGISTERS void leave_slowly(uintptr_t position)
{
    uint64_t end_ticks;
    do {
        if (UNLIKELY(!gate.fast || !fast_leave(position, 0, &end_ticks))) {
            call_end(position);
            return;
        }
    } while (UNLIKELY(lane_locals.fast->top->stack_pointer == position));
}

static NOINLINE ARCH_KEEPS_REGISTERS void finish_slowly(struct lane *lane, uint64_t end_ticks)
{
    struct profile_frame *top = lane->top;
    fast_finish(lane, top, lane_at(lane, SHARED(top->record)), top->start_ticks, end_ticks, 0);
}

/* Closes the top frame. One call of a function that does not keep the registers would mean saving
 * them all, so the timeline is left to another. */
static NOINLINE ARCH_KEEPS_REGISTERS void close_timed(struct lane *lane, struct profile_frame *top)
{
    struct profile_record *record = lane_at(lane, SHARED(top->record));
    uint64_t end_ticks = arch_ticks(), start_ticks = top->start_ticks;
    if (LIKELY(!lane->events &&
               duration_add_quickly(lane, top, record, start_ticks, end_ticks - start_ticks)))
        frame_pop(lane, top);
    else
        finish_slowly(lane, end_ticks);
}

/* Closing an untimed call takes so few registers that it pays to keep the rest apart. */
ARCH_KEEPS_REGISTERS void stub_leave(void)
{
    uintptr_t position = ARCH_CALL_POSITION() + STUB_LEAVE_BYTES;
    struct lane *lane = LIKELY(gate.fast) ? fast_acquire(position) : NULL;
    if (LIKELY(lane)) {
        struct profile_frame *top = lane->top;
        if (LIKELY(top->stack_pointer == position && top != lane->frames &&
                   top[-1].stack_pointer != position)) {
            if (UNLIKELY(top->start_ticks))
                close_timed(lane, top);
            else
                frame_pop(lane, top);
            lane_release(lane);
            return;
        }
        lane_release(lane);
    }
    leave_slowly(position);
}
