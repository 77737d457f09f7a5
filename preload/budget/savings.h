/* The profile's list of what has been given up for CPROF_BUDGET. Async-signal-safe. */
#ifndef CPROF_PRELOAD_BUDGET_SAVINGS_H
#define CPROF_PRELOAD_BUDGET_SAVINGS_H

#include "common/format/budget.h"

/* Whether any process of the run has listed this. `op` is 0 for a kind that has none. */
bool savings_include(enum saving_kind kind, profile_ref op);

/* Lists it as from now, unless it is there. False if there is no room: then it must not be done. */
bool savings_add(enum saving_kind kind, profile_ref op);

/* Records the budget itself, which a run can exceed with nothing to give up. Call it first. */
void savings_note_budget(void);

#endif
