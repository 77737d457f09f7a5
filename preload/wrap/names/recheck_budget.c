#include "preload/wrap/names/recheck_budget.h"

#include "preload/profile/clock.h"

/* The refusals are a prime number, so that no loop of the program's keeps in step with them. */
enum { WHOLE_ALLOWANCE = 256, NS_TO_EARN_ONE = 1000000, REFUSALS = 1021 };
enum { CLOSE_CHECK_PRICE = 8 };

THREAD_LOCAL uint32_t recheck_budget_refusals;
static THREAD_LOCAL uint32_t spent;
static THREAD_LOCAL uint64_t earned_until_ticks;
static bool has_run_out;

void recheck_budget_spend(void)
{
    if (!spent)
        earned_until_ticks = clock_now();
    if (++spent < WHOLE_ALLOWANCE)
        return;
    uint64_t now = clock_now();
    uint64_t earned =
        now > earned_until_ticks ? clock_to_ns(now - earned_until_ticks) / NS_TO_EARN_ONE : 0;
    spent = earned < spent ? spent - (uint32_t)earned : 0;
    if (earned)
        earned_until_ticks = now;
    if (spent < WHOLE_ALLOWANCE)
        return;
    spent = WHOLE_ALLOWANCE;
    recheck_budget_refusals = REFUSALS;
    if (!recheck_budget_has_run_out())
        __atomic_store_n(&has_run_out, true, __ATOMIC_RELAXED);
}

void recheck_budget_spend_more(void)
{
    if (recheck_budget_has_run_out())
        spent += CLOSE_CHECK_PRICE;
}

void recheck_budget_renew(void)
{
    spent = recheck_budget_refusals = 0;
}

bool recheck_budget_has_run_out(void)
{
    return __atomic_load_n(&has_run_out, __ATOMIC_RELAXED);
}
