#include "preload/budget/savings.h"

#include "preload/profile/clock.h"
#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"

static struct profile_budget *section_data(void)
{
    static struct profile_budget *known;
    struct profile_budget *budget = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (budget)
        return budget;
    struct profile_section *section = intern_section(PROFILE_SECTION_BUDGET, sizeof *budget);
    budget = section ? (struct profile_budget *)section->data : NULL;
    __atomic_store_n(&known, budget, __ATOMIC_RELAXED);
    return budget;
}

void savings_note_budget(void)
{
    struct profile_budget *budget = section_data();
    if (budget)
        budget->share = run_settings.budget;
}

bool savings_include(enum saving_kind kind, profile_ref op)
{
    const struct profile_budget *budget = section_data();
    /* Pairs with the release in store_push(). */
    profile_ref ref = budget ? __atomic_load_n(&budget->savings, __ATOMIC_ACQUIRE) : 0;
    while (ref) {
        const struct profile_saving *saving = mapping_at(ref);
        if (saving->kind == kind && saving->op == op)
            return true;
        ref = mapping_next(ref, &saving->next);
    }
    return false;
}

bool savings_add(enum saving_kind kind, profile_ref op)
{
    if (savings_include(kind, op))
        return true;
    struct profile_budget *budget = section_data();
    profile_ref ref = budget ? store_claim(&mapping_store, sizeof(struct profile_saving),
                                           PROFILE_REF_UNIT, STORE_ESSENTIAL)
                             : 0;
    if (!ref)
        return false;
    struct profile_saving *saving = mapping_at(ref);
    *saving = (struct profile_saving){.op = op, .kind = kind, .ticks = clock_now()};
    store_push(&budget->savings, &saving->next, ref);
    return true;
}
