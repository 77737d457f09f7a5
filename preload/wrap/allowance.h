/* How often a thread may spend a system call on making sure of something that is nearly always so:
 * that a descriptor is still the file that it was, or that a path can be read before the call has.
 * A thread that makes few calls does so every time. A busy one does so about once a millisecond,
 * and at least once in a thousand times. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_ALLOWANCE_H
#define CPROF_PRELOAD_WRAP_ALLOWANCE_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

/* How many more times the answer is no. */
extern HIDDEN THREAD_LOCAL uint32_t allowance_refusals;

/* The inline part of allowance_take(): true if that would have said no. */
INLINE bool allowance_refuses(void)
{
    uint32_t left = allowance_refusals;
    if (UNLIKELY(!left))
        return false;
    allowance_refusals = left - 1;
    return true;
}

void allowance_spend(void);

/* Whether to make sure this time. */
INLINE bool allowance_take(void)
{
    if (LIKELY(allowance_refuses()))
        return false;
    allowance_spend();
    return true;
}

/* Gives the thread its whole allowance again, as doubt has proved right. */
void allowance_renew(void);

/* Whether any thread of this process has ever run out. */
bool allowance_has_run_out(void);

#endif
