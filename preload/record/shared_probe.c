#include "preload/record/shared_probe.h"

#include "preload/record/fast.h"
#include "preload/record/probe.h"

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
    return fast_leave(position, amount, end_ticks);
}
