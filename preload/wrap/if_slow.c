#include "preload/wrap/if_slow.h"

#include <string.h>

#include "preload/profile/clock.h"
#include "preload/record/probe.h"
#include "preload/wrap/general.h"

/* A slow call is worth a name, whatever its weight. */
static void name_descriptor(int descriptor)
{
    if (name_ref(descriptors_peek(descriptor)) == PROBE_FOLDED)
        descriptors_resolve(descriptor, true);
}

static void begin_in_the_past(struct wrap_call *call, uint64_t start_ticks, file_name closed)
{
    if (call->row->arguments[0] != ARG_PATH && call->row->effect != DOES_CLOSE)
        name_descriptor((int)call->arguments[0]);
    if (call->row->effect == DOES_CLOSE)
        call->probe.subject = name_ref(closed);
    else if (call->row->arguments[call->subject_index] == ARG_PATH)
        call->subject_is_late = true;
    else
        call->probe.subject = name_ref(subject_file(call));
    call->verdict = probe_enter_since(&call->probe, start_ticks, &call->token);
}

long if_slow_resume(const long *words, long value, enum catalog_id symbol, uint64_t start_ticks,
                    file_name closed, uintptr_t site, uintptr_t position)
{
    if (attachment_thread_is_stale())
        return value;
    struct wrap_call call = {.descriptor = (int)words[0]};
    memcpy(call.arguments, words, sizeof call.arguments);
    wrap_prepare(&call, symbol, site, position);
    if (call.selected && !lane_locals.guard && clock_now() >= start_ticks + budget_slow_ticks)
        begin_in_the_past(&call, start_ticks, closed);
    return wrap_end(&call, value);
}
