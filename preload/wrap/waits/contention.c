#include "preload/wrap/waits/contention.h"

#include "preload/wrap/waits/file_lock.h"
#include "preload/wrap/waits/futex.h"
#include "preload/wrap/waits/gil.h"

void contention_before(struct wrap_call *call)
{
    if (call->row->effect == DOES_CONDITION_WAIT)
        call->suspicion = gil_is_awaited(call) ? SUSPECT_GIL : SUSPECT_NOTHING;
    else if (call->row->effect == DOES_FUTEX_WAIT)
        call->suspicion = futex_suspect(call);
    else
        call->suspicion = file_lock_suspect(call);
}

static void mark(const struct wrap_call *call, uint16_t flags)
{
    if (call->verdict == PROBE_OPEN && call->token.record->subject)
        __atomic_fetch_or(&call->token.record->flags, flags, __ATOMIC_RELAXED);
}

void contention_begun(const struct wrap_call *call)
{
    if (call->suspicion == SUSPECT_GIL)
        mark(call, RECORD_CONTENDS | RECORD_ON_GIL);
    else if (call->suspicion == SUSPECT_LOCK)
        mark(call, RECORD_CONTENDS);
}

void contention_after(struct wrap_call *call)
{
    bool contended = call->row->effect == DOES_FUTEX_WAIT   ? futex_confirm(call)
                     : call->suspicion == SUSPECT_FILE_LOCK ? file_lock_confirm(call)
                                                            : true;
    if (!contended)
        return;
    call->result.outcome |= OUTCOME_CONTENDED;
    mark(call, RECORD_CONTENDS);
}
