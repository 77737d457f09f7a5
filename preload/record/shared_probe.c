#include "preload/record/shared_probe.h"

#include "preload/record/fast.h"
#include "preload/record/probe.h"
#include "preload/record/records/light_call.h"

struct probe_token shared_probe_enter(uint32_t op, uintptr_t site, uintptr_t position,
                                      uint64_t subject)
{
    struct probe_call call = {.op = op, .site = site, .position = position, .subject = subject};
    struct probe_token token;
    return !gate_is_interpreter(site) && LIKELY(fast_enter(call, &token))
               ? token
               : probe_enter_through(op, site, position, subject);
}

bool shared_probe_leave(uintptr_t position, uint64_t amount, uint64_t *end_ticks)
{
    struct lane *lane = fast_acquire(position);
    if (UNLIKELY(!lane))
        return false;
    struct profile_frame *top = lane->top;
    struct profile_record *record = lane_at(lane, SHARED(top->record));
    bool ends = top->stack_pointer == position && top != lane->frames;
    if (LIKELY(ends)) {
        *end_ticks = LIKELY(top->start_ticks) ? arch_ticks() : 0;
        if (record->key_object == PROBE_LIGHT)
            ends = light_call_end(lane, record, SHARED(record->subject), 0, amount, *end_ticks);
        else
            fast_finish(lane, top, record, top->start_ticks, *end_ticks, amount);
    }
    lane_release(lane);
    return ends;
}
