/* Putting CPU samples in the profile. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CPU_SAMPLES_H
#define CPROF_PRELOAD_CPU_SAMPLES_H

#include <ucontext.h>

#include "preload/thread/lane.h"

/* Announces the samples to readers. False if the profile is full. */
bool samples_start(void);

/* Charges CPU time to what the lane's thread, the calling one, was doing when a signal came. Call
 * it on a side stack. */
void samples_add(struct lane *lane, const ucontext_t *context, uint64_t cpu_ns);

#endif
