/* Whether sampling can be harmless in this process. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CPU_CONDITIONS_H
#define CPROF_PRELOAD_CPU_CONDITIONS_H

#include <stdbool.h>
#include <stdint.h>

#define CONDITIONS_FILTER "a seccomp filter forbids CPU timers, or is not known to allow them"
#define CONDITIONS_FEW_SIGNALS "the limit on pending signals is too low to spare any for timers"

/* For a run's first process: how many seccomp filters it is under, if they can be trusted. */
unsigned conditions_trusted_filters(void);

/* Looks at the seccomp filters that the program was started under, and gives up the system calls
 * that only samples and totals need unless those are known to be safe. Call it first. */
void conditions_check_filters(void);

/* Tells later programs of a filter that this one has installed. */
void conditions_note_filter(bool allows_samples);

/* Why no thread may be sampled, or NULL. */
const char *conditions_obstacle(void);

/* How many timers the process may have: each holds one of its user's RLIMIT_SIGPENDING. */
uint32_t conditions_most_timers(void);

#endif
