/* The system's clocks, in nanoseconds. Async-signal-safe. */
#ifndef CPROF_COMMON_BASE_NANOSECONDS_H
#define CPROF_COMMON_BASE_NANOSECONDS_H

#include <stdint.h>
#include <time.h>

#include "common/base/kernel.h"

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Through libc, which is quick but which a traced program can interpose. 0 on failure. */
static inline uint64_t nanoseconds_now(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return nanoseconds_of(time);
}

/* From the kernel itself. 0 on failure. */
static inline uint64_t nanoseconds_from_kernel(clockid_t clock)
{
    struct timespec time = {0};
    KERNEL(clock_gettime, clock, &time);
    return nanoseconds_of(time);
}

/* For less than a second. A signal cuts it short. Unlike nanosleep, this leaves alone what the
 * kernel needs to resume a wait of a thread that `cprof attach` has borrowed. */
static inline void nanoseconds_sleep(long ns)
{
    KERNEL(ppoll, NULL, 0, &(struct timespec){.tv_nsec = ns});
}

#endif
