/* The inline path of preload/record/fast.h as functions, for calls that enter the kernel. That
 * pushes code out of the caches and the branch predictors, so one copy for all such calls is
 * quicker than a copy in each wrapper. The conditions are those of fast_enter() and fast_leave().
 */
#ifndef CPROF_PRELOAD_RECORD_SHARED_PROBE_H
#define CPROF_PRELOAD_RECORD_SHARED_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/record/probe_call.h"

/* Library code may have made the call, by a way that is known. The token has no record if it
 * declines. */
struct probe_token shared_probe_enter(uint32_t op, uintptr_t site, uintptr_t position,
                                      uint64_t subject);

/* It also declines a call that began as a light one, and has turned out not to be. */
bool shared_probe_leave(uintptr_t position, uint64_t amount, uint64_t *end_ticks);

#endif
