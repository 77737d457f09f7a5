/* A process's pause, and the clock that runs while it lasts. Anyone who maps the profile may set
 * it. Lock-free and async-signal-safe. */
#ifndef CPROF_COMMON_PAUSE_H
#define CPROF_COMMON_PAUSE_H

#include <stdbool.h>

#include "common/format.h"

/* Starts or stops the clock to match the process's `paused`. A `now` of 0 is no reading. */
static inline void pause_follow(struct profile_process *process, uint64_t now)
{
    for (int tries = 0; now && tries < 8; tries++) {
        int64_t clock = __atomic_load_n(&process->pause_clock, __ATOMIC_SEQ_CST);
        bool paused = __atomic_load_n(&process->paused, __ATOMIC_SEQ_CST);
        if (paused == (clock < 0))
            return;
        int64_t next = (int64_t)((uint64_t)clock + (paused ? -now : now));
        /* Another writer's reading may be a little ahead of ours. */
        __atomic_compare_exchange_n(&process->pause_clock, &clock, paused || next > 0 ? next : 0,
                                    false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    }
}

static inline void pause_set(struct profile_process *process, bool paused, uint64_t now)
{
    __atomic_store_n(&process->paused, paused, __ATOMIC_SEQ_CST);
    pause_follow(process, now);
}

/* How long the process has been paused in all, up to `now`. */
static inline uint64_t pause_ticks(const struct profile_process *process, uint64_t now)
{
    int64_t clock = __atomic_load_n(&process->pause_clock, __ATOMIC_RELAXED);
    if (clock < 0)
        clock = (int64_t)((uint64_t)clock + now);
    return clock > 0 ? (uint64_t)clock : 0;
}

#endif
