/* How often a thread may spend a system call on making sure of something that is nearly always so:
 * that a descriptor is still the file that it was, or that a path can be read before the call has.
 * A thread that makes few calls does so every time. A busy one does so about once a millisecond,
 * and at least once in a thousand times. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_RECHECK_BUDGET_H
#define CPROF_PRELOAD_WRAP_NAMES_RECHECK_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

/* How many more times the answer is no. */
extern HIDDEN THREAD_LOCAL uint32_t recheck_budget_refusals;

/* The inline part of recheck_budget_take(): true if that would have said no. */
INLINE bool recheck_budget_refuses(void)
{
    uint32_t left = recheck_budget_refusals;
    if (UNLIKELY(!left))
        return false;
    recheck_budget_refusals = left - 1;
    return true;
}

void recheck_budget_spend(void);

/* For a check that has turned out to need procfs, and so costs as much as several. Only a
 * process that has been busy is charged for that. */
void recheck_budget_spend_more(void);

/* Whether to make sure this time. */
INLINE bool recheck_budget_take(void)
{
    if (LIKELY(recheck_budget_refuses()))
        return false;
    recheck_budget_spend();
    return true;
}

/* Gives the thread its whole allowance again, as doubt has proved right. */
void recheck_budget_renew(void);

/* Whether any thread of this process has ever run out. */
bool recheck_budget_has_run_out(void);

#endif
