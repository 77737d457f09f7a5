#include "preload/wrap/waits/relock.h"

#include <errno.h>
#include <time.h>

#include "common/base/nanoseconds.h"
#include "preload/profile/clock.h"
#include "preload/record/probe.h"
#include "preload/thread/lane.h"

/* A thread takes about this long to wake, so a mutex that is held for less has not delayed it. */
enum { WAKING_NS = 20000 };

struct relock_moment relock_moments[1 << RELOCK_SLOT_BITS];

static uint64_t moment_of(long address)
{
    const struct relock_moment *moment = relock_slot(address);
    return __atomic_load_n(&moment->address, __ATOMIC_RELAXED) == (uint64_t)address
               ? __atomic_load_n(&moment->ticks, __ATOMIC_RELAXED)
               : 0;
}

/* A condition keeps its clock to itself, but the two that it can have are decades apart. */
static NOINLINE uint64_t deadline_ticks(const struct wrap_call *wait)
{
    int index = wait->probe.op == CATALOG_pthread_cond_clockwait ? 3 : 2;
    uint64_t deadline_ns = nanoseconds_of(*(const struct timespec *)wait->arguments[index]);
    uint64_t now_ns = nanoseconds_from_kernel(CLOCK_MONOTONIC);
    if (now_ns < deadline_ns)
        now_ns = nanoseconds_from_kernel(CLOCK_REALTIME);
    uint64_t now = clock_now(), waited_ns = clock_to_ns(now - wait->token.start_ticks);
    return now_ns - deadline_ns < waited_ns ? now - clock_from_ns(now_ns - deadline_ns) : 0;
}

uint64_t relock_began(const struct wrap_call *wait)
{
    uint64_t start = wait->token.start_ticks, released = moment_of(wait->arguments[1]);
    if (!start || released <= start)
        return 0;
    uint64_t woken = wait->result.outcome == ETIMEDOUT ? deadline_ticks(wait)
                     : wait->result.outcome            ? 0
                                                       : moment_of(wait->arguments[0]);
    return woken > start && released > woken && clock_to_ns(released - woken) >= WAKING_NS ? woken
                                                                                           : 0;
}

NOINLINE void relock_record(const struct wrap_call *wait, uint64_t start_ticks)
{
    struct probe_call call = {.op = CATALOG_cond_relock,
                              .site = wait->probe.site,
                              .position = ARCH_CALL_POSITION(),
                              .subject = (uint64_t)wait->arguments[1],
                              .may_block = true,
                              .site_position = wait->probe.position};
    struct probe_token token;
    if (probe_enter(&call, &token) != PROBE_OPEN)
        return;
    struct profile_frame *frame = lane_locals.own->top;
    if (token.start_ticks && frame->start_ticks == token.start_ticks)
        frame->start_ticks = start_ticks;
    uint64_t end_ticks;
    probe_leave(&(struct probe_result){.position = call.position, .outcome = OUTCOME_CONTENDED},
                &end_ticks);
}
