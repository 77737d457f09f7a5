#include "cli/cmd/run/arrival.h"

struct search {
    int32_t pid;
    struct profile_launch *best;
    const struct store *store; /* which has it */
};

/* A spawn's pid is 0 until its parent runs again, so it may be anyone's. */
static bool is_likelier(const struct profile_launch *launch, const struct search *search)
{
    const struct profile_launch *best = search->best;
    if (launch->state != LAUNCH_STARTED || (launch->pid && launch->pid != search->pid))
        return false;
    return !best || (!launch->pid == !best->pid ? launch->ticks > best->ticks : !best->pid);
}

static void search_in(struct search *search, const struct store *store)
{
    enum { MOST_TRIED = 16384 };
    /* Pairs with the release in store_push(). */
    profile_ref ref = __atomic_load_n(&store->header->launches, __ATOMIC_ACQUIRE);
    for (int tries = 0; ref && tries < MOST_TRIED; tries++) {
        struct profile_launch *launch = store_at(store, ref);
        if ((uint64_t)ref * PROFILE_REF_UNIT + sizeof *launch > store->mapped_bytes)
            return;
        if (is_likelier(launch, search))
            *search = (struct search){search->pid, launch, store};
        ref = launch->next;
    }
}

struct profile_launch *arrival_settle(const struct annex_holder *holder, const struct annex *annex,
                                      int32_t pid)
{
    struct search search = {.pid = pid};
    search_in(&search, holder->profile);
    for (size_t i = 0; i < holder->count; i++)
        search_in(&search, &holder->annexes[i]->store);
    if (!search.best || search.store == &annex->store)
        return NULL;
    search.best->state = LAUNCH_SETTLED;
    return search.best;
}
