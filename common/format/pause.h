/* A process's pauses, and the clock that runs while one lasts. Anyone who maps the profile may set
 * them, so moments are readings of CLOCK_MONOTONIC_RAW. Lock-free and async-signal-safe. */
#ifndef CPROF_COMMON_FORMAT_PAUSE_H
#define CPROF_COMMON_FORMAT_PAUSE_H

#include <stdbool.h>

#include "common/format/format.h"

/* Starts or stops the clock to match the process's `paused`. A `now_ns` of 0 is no reading. */
static inline void pause_follow(struct profile_process *process, uint64_t now_ns)
{
    for (int tries = 0; now_ns && tries < 8; tries++) {
        int64_t clock = __atomic_load_n(&process->pause_clock_ns, __ATOMIC_SEQ_CST);
        bool paused = __atomic_load_n(&process->paused, __ATOMIC_SEQ_CST);
        if (paused == (clock < 0))
            return;
        int64_t next = (int64_t)((uint64_t)clock + (paused ? -now_ns : now_ns));
        /* Another writer's reading may be a little ahead of ours. */
        if (__atomic_compare_exchange_n(&process->pause_clock_ns, &clock,
                                        paused || next > 0 ? next : 0, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
            *(paused ? &process->pause_start_ns : &process->pause_end_ns) = now_ns;
    }
}

static inline void pause_set(struct profile_process *process, bool paused, uint64_t now_ns)
{
    __atomic_store_n(&process->paused, paused, __ATOMIC_SEQ_CST);
    pause_follow(process, now_ns);
}

/* How long the process has been paused in all. */
static inline uint64_t pause_total_ns(const struct profile_process *process, uint64_t now_ns)
{
    int64_t clock = __atomic_load_n(&process->pause_clock_ns, __ATOMIC_RELAXED);
    if (clock < 0)
        clock = (int64_t)((uint64_t)clock + now_ns);
    return clock > 0 ? (uint64_t)clock : 0;
}

/* When the latest pause ended, or `now_ns` while it lasts; 0 if there was none. */
static inline uint64_t pause_end_ns(const struct profile_process *process, uint64_t now_ns)
{
    return process->pause_clock_ns < 0 ? now_ns : process->pause_end_ns;
}

/* How much of the latest pause a call has lasted through. */
static inline uint64_t pause_spanned_ns(const struct profile_process *process, uint64_t start_ns,
                                        uint64_t now_ns)
{
    uint64_t from = start_ns > process->pause_start_ns ? start_ns : process->pause_start_ns;
    uint64_t to = pause_end_ns(process, now_ns);
    return to > from ? to - from : 0;
}

#endif
