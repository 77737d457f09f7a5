/* CPROF_BUDGET: keeps what a process spends on tracing under a share of its CPU time.
 *
 * The inline path knows nothing of it. Whatever leaves that path is charged here, and that includes
 * every 1,024th call of a record. Once the charges overtake what the process has earned, the
 * dearest functions are timed by samples, and then no longer counted. Nothing is ever taken back.
 * Async-signal-safe and lock-free; a race only blurs the charges. */
#ifndef CPROF_PRELOAD_BUDGET_BUDGET_H
#define CPROF_PRELOAD_BUDGET_BUDGET_H

#include "common/format/budget.h"
#include "preload/sys/compiler.h"

/* Charges for a timed call of an op, and for those before it that stayed on the inline path. Only
 * with a budget. `result` is the record, or the variant of it that took the duration. */
void budget_charge(uint32_t id, const struct profile_op *op, const struct profile_record *record,
                   const struct profile_record *result, uint32_t weight);

/* SAVING_NONE, SAVING_TIMING or SAVING_COUNTING. */
enum saving_kind budget_saving(uint32_t id);

/* Whether an op is no longer counted, which an earlier process may have decided. A door asks before
 * it lets an op's calls onto the inline path. The catalog's modes are reset when this changes. */
bool budget_stops_counting(uint32_t id);

/* What is done about ops that are no longer counted: on a side stack, by one thread at a time. */
struct budget_doors {
    void (*bypass)(bool again);      /* after each decision, and again as the process ages */
    void (*reconsider)(uint32_t id); /* then, for each op that the decision was about */
};

void budget_observe(struct budget_doors doors);

/* Call at each CPU sample, on a side stack. Only with a budget. */
void budget_note_sample(void);

/* Whether anything has been given up, by this process or as it followed an earlier one. */
extern HIDDEN bool budget_is_tight;

extern HIDDEN bool budget_spares_names;

#endif
