/* Ticks: the processor's counter, or nanoseconds where the kernel does not trust that. */
#ifndef CPROF_PRELOAD_PROFILE_CLOCK_H
#define CPROF_PRELOAD_PROFILE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* 0 once the program has made reading the clock fault. */
uint64_t clock_now(void);

uint64_t clock_to_ns(uint64_t ticks);
uint64_t clock_from_ns(uint64_t ns);

/* A recent reading as one of CLOCK_MONOTONIC_RAW, or 0 for 0. */
uint64_t clock_moment_ns(uint64_t ticks);

/* Chooses the clock and starts it, unless an earlier process of the tree has. */
void clock_start(void);

/* Call in a forked child, which may be in another time namespace than its parent. */
void clock_follow_namespace(void);

/* Improves the rate in the header if the run has become twice as long since it was last measured.
 */
void clock_refine(uint64_t now_ticks);

/* Stops reading the clock, before the program makes that fault, or starts again. */
void clock_allow(bool allowed);

#endif
