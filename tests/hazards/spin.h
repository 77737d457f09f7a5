/* Computes for long enough to be sampled. */
#ifndef TESTS_HAZARDS_SPIN_H
#define TESTS_HAZARDS_SPIN_H

#include <time.h>

static inline long spin_clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Makes no system call. */
static inline void spin_turns(long turns)
{
    for (volatile long turn = 0; turn < turns; turn++) {
    }
}

static inline void spin_ms(long ms)
{
    for (long end = spin_clock_us() + ms * 1000; spin_clock_us() < end;)
        spin_turns(100000);
}

#endif
