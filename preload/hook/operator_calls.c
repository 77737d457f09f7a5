/* C++'s operators new and delete. Their prototypes are known, so they need no return stub: their
 * thunks lead to a wrapper, as a call of the catalog does. */
#include <unwind.h>

#include "preload/heap/blocks.h"
#include "preload/hook/call.h"
#include "preload/hook/thunk.h"
#include "preload/profile/gate.h"
#include "preload/profile/op.h"
#include "preload/record/fast.h"
#include "preload/record/probe.h"

/* No form takes more than three words. */
#define OPERANDS uintptr_t a, uintptr_t b, uintptr_t c

/* Named by the unwind rules of stub_call_operator. */
_Unwind_Reason_Code operator_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        call_end_unwound(ARCH_CALL_POSITION());
    return _URC_CONTINUE_UNWIND;
}

INLINE uintptr_t call_real(OPERANDS, const struct hook *hook)
{
    return arch_call_slot(a, b, c, __atomic_load_n(&hook->target, __ATOMIC_RELAXED), hook->slot);
}

/* Makes a call whose frame is open. A new that throws or gives NULL has allocated nothing. */
INLINE uintptr_t finish(OPERANDS, const struct hook *hook, uintptr_t position)
{
    uint64_t asked_bytes = hook_asked_bytes(hook, a), end_ticks;
    void *target = __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
    uintptr_t block = stub_call_operator(a, b, c, target, hook->slot, position);
    uint64_t bytes = block ? asked_bytes : 0;
    if (UNLIKELY(!gate.fast || !fast_leave(position, bytes, &end_ticks)))
        call_end_once(position, bytes);
    return block;
}

static uintptr_t call_spilled(OPERANDS, const struct hook *hook, uint32_t op)
{
    uint64_t bytes = hook_asked_bytes(hook, a);
    uintptr_t block = call_real(a, b, c, hook);
    if (block && gate.ready)
        op_spill(op, 0, 0, bytes);
    return block;
}

static NOINLINE enum probe_verdict begin_generally(uint32_t op, uintptr_t site, uintptr_t position)
{
    return probe_enter(&(struct probe_call){.op = op, .site = site, .position = position},
                       &(struct probe_token){0});
}

static NOINLINE uintptr_t call_generally(OPERANDS, struct hook *hook, uintptr_t site,
                                         uintptr_t position)
{
    uint32_t op = call_admit(hook);
    enum probe_verdict verdict =
        op == HOOK_PASSES ? PROBE_IGNORED : begin_generally(op, site, position);
    if (verdict == PROBE_OPEN)
        return finish(a, b, c, hook, position);
    return verdict == PROBE_SPILLED ? call_spilled(a, b, c, hook, op) : call_real(a, b, c, hook);
}

INLINE bool begin_inline(const struct hook *hook, uintptr_t site, uintptr_t position, uint64_t key)
{
    struct probe_call call = {.op = __atomic_load_n(&hook->op, __ATOMIC_RELAXED),
                              .site = site,
                              .position = position,
                              .through.key = key};
    return fast_enter(call, &(struct probe_token){0});
}

/* The second try, for a call that library code made. */
static NOINLINE uintptr_t call_through(OPERANDS, struct hook *hook, uintptr_t site,
                                       uintptr_t position)
{
    uint64_t key = through_find_known(site, position, THROUGH_FRAME(position));
    if (LIKELY(key && begin_inline(hook, site, position, key)))
        return finish(a, b, c, hook, position);
    return call_generally(a, b, c, hook, site, position);
}

static NOINLINE uintptr_t call_recorded(OPERANDS, struct hook *hook, uintptr_t site,
                                        uintptr_t position)
{
    if (LIKELY(begin_inline(hook, site, position, 0)))
        return finish(a, b, c, hook, position);
    return call_through(a, b, c, hook, site, position);
}

/* A sized delete ends in the plain one. */
static NOINLINE uintptr_t call_continued(OPERANDS, struct hook *hook, uintptr_t position)
{
    if (LIKELY(fast_continue(__atomic_load_n(&hook->op, __ATOMIC_RELAXED), position)))
        return call_real(a, b, c, hook);
    return call_recorded(a, b, c, hook, (uintptr_t)stub_operator_return, position);
}

uintptr_t stub_enter_operator(OPERANDS, size_t index)
{
    struct hook *hook = thunk_static_hook(index);
    uintptr_t site = arch_code_address(__builtin_return_address(0));
    if (UNLIKELY(__atomic_load_n(&hook->op, __ATOMIC_RELAXED) == HOOK_PASSES))
        return call_real(a, b, c, hook);
    if (UNLIKELY(!gate.fast))
        return call_generally(a, b, c, hook, site, ARCH_CALL_POSITION());
    if (UNLIKELY(gate_paused()))
        return call_real(a, b, c, hook);
    if (arch_is_operator_tail(site) && !hook->size_mask)
        return call_continued(a, b, c, hook, ARCH_CALL_POSITION());
    if (!hook->size_mask)
        blocks_prefetch(a);
    return call_recorded(a, b, c, hook, site, ARCH_CALL_POSITION());
}
