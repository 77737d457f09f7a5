/* How often a thread may spend a system call on making sure of something that is nearly always so:
 * that a descriptor is still the file that it was, or that a path can be read before the call has.
 * A thread that makes few calls does so every time. A busy one does so about once a millisecond,
 * and at least once in a thousand times, until its process proves to work around the wrappers.
 * Async-signal-safe. */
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

/* The same for a descriptor that has just been made. A busy thread makes sure of a few more of
 * these, so that it can check them again as they are closed. */
bool recheck_budget_take_for_new_file(void);

/* Says that a descriptor was closed unseen. From now on the process checks every time, unless the
 * run has a budget. */
void recheck_budget_note_bypass(void);

/* Whether any thread has ever run out: in this process or one that it was forked from; or in this
 * one itself. */
bool recheck_budget_has_run_out(void);
bool recheck_budget_has_run_out_here(void);

#endif
