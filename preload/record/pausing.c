#include "preload/record/pausing.h"

#include <pthread.h>

#include "common/base/kernel.h"
#include "common/format/pause.h"
#include "preload/profile/clock.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/thread/lane.h"

static void ask_to_recheck(struct lane *lane, void *unused)
{
    (void)unused;
    __atomic_fetch_or(&lane->detour, LANE_RECHECK, __ATOMIC_SEQ_CST);
}

/* A probe that a jump abandoned stays busy, so the wait has a limit. */
static void await_probe(struct lane *lane, void *unused)
{
    (void)unused;
    for (int turns = 0; turns < 10000 && lane->thread->handle != pthread_self() &&
                        __atomic_load_n(&lane->busy, __ATOMIC_RELAXED);
         turns++)
        KERNEL(sched_yield);
}

void pausing_set(bool paused, bool strict)
{
    pause_set(process_self, paused, clock_moment_ns(clock_now()));
    if (process_is_first())
        __atomic_store_n(&mapping_store.header->paused, paused, __ATOMIC_RELAXED);
    if (!paused || !strict)
        return;
    lane_for_each(ask_to_recheck, NULL);
    /* Probes use no fence; this gives their stores to `busy` time to arrive. */
    KERNEL(sched_yield);
    lane_for_each(await_probe, NULL);
}
