#include "preload/wrap/names/recheck_budget.h"

#include "common/base/amounts.h"
#include "preload/budget/budget.h"
#include "preload/profile/clock.h"
#include "preload/profile/log.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"

/* The refusals are a prime number, so that no loop of the program's keeps in step with them. */
enum { WHOLE_ALLOWANCE = 256, NEW_FILES_ALLOWANCE = 32, NS_TO_EARN_ONE = 1000000, REFUSALS = 1021 };
enum { CLOSE_CHECK_PRICE = 8, TIGHT_ALLOWANCE = 32 };

struct account {
    uint64_t earned_until_ticks;
    uint32_t spent;
};

THREAD_LOCAL uint32_t recheck_budget_refusals;
static THREAD_LOCAL uint32_t new_file_refusals;
static THREAD_LOCAL struct account all_checks, new_files;

static bool was_bypassed;
static int32_t ran_out_pid; /* a forked child starts with its parent's */

/* Returns whether any of the allowance is left. */
static bool spend_from(struct account *account, uint32_t allowance)
{
    if (!account->spent)
        account->earned_until_ticks = clock_now();
    if (++account->spent < allowance)
        return true;
    uint64_t now = clock_now();
    uint64_t earned = clock_to_ns(excess_of(now, account->earned_until_ticks)) / NS_TO_EARN_ONE;
    account->spent = (uint32_t)least_of(excess_of(account->spent, earned), allowance);
    if (earned)
        account->earned_until_ticks = now;
    return account->spent < allowance;
}

void recheck_budget_spend(void)
{
    if ((__atomic_load_n(&was_bypassed, __ATOMIC_RELAXED) && !run_settings.budget) ||
        spend_from(&all_checks, budget_is_tight ? TIGHT_ALLOWANCE : WHOLE_ALLOWANCE))
        return;
    recheck_budget_refusals = REFUSALS;
    if (!recheck_budget_has_run_out_here())
        __atomic_store_n(&ran_out_pid, process_pid, __ATOMIC_RELAXED);
}

bool recheck_budget_take_for_new_file(void)
{
    if (recheck_budget_take())
        return true;
    if (LIKELY(new_file_refusals)) {
        new_file_refusals--;
        return false;
    }
    if (!spend_from(&new_files, NEW_FILES_ALLOWANCE))
        new_file_refusals = REFUSALS;
    return true;
}

void recheck_budget_spend_more(void)
{
    if (recheck_budget_has_run_out())
        all_checks.spent += CLOSE_CHECK_PRICE;
}

void recheck_budget_note_bypass(void)
{
    all_checks.spent = recheck_budget_refusals = 0;
    if (!__atomic_exchange_n(&was_bypassed, true, __ATOMIC_RELAXED) && !run_settings.budget)
        log_line(LOG_SETUP,
                 "a descriptor was closed unseen: every call on one is checked from now on");
}

bool recheck_budget_has_run_out(void)
{
    return __atomic_load_n(&ran_out_pid, __ATOMIC_RELAXED);
}

bool recheck_budget_has_run_out_here(void)
{
    return __atomic_load_n(&ran_out_pid, __ATOMIC_RELAXED) == process_pid;
}
