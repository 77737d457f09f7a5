#include "cli/cmd/run/arrival.h"

#include "common/base/nanoseconds.h"

struct search {
    int32_t pid;
    struct profile_launch *latest;
    const struct store *store; /* which has it */
};

static void search_in(struct search *search, const struct store *store)
{
    enum { MOST_TRIED = 16384 };
    /* Pairs with the release in store_push(). */
    profile_ref ref = __atomic_load_n(&store->header->launches, __ATOMIC_ACQUIRE);
    for (int tries = 0; ref && tries < MOST_TRIED; tries++) {
        struct profile_launch *launch = store_at(store, ref);
        if ((uint64_t)ref * PROFILE_REF_UNIT + sizeof *launch > store->mapped_bytes)
            return;
        if (launch->state == LAUNCH_STARTED && launch->pid == search->pid &&
            (!search->latest || launch->ticks > search->latest->ticks))
            *search = (struct search){search->pid, launch, store};
        ref = launch->next;
    }
}

/* `left_out` may be NULL. */
static struct search find(const struct annex_holder *holder, const struct annex *left_out,
                          int32_t pid)
{
    struct search search = {.pid = pid};
    search_in(&search, holder->profile);
    for (size_t i = 0; i < holder->count; i++)
        if (holder->annexes[i] != left_out)
            search_in(&search, &holder->annexes[i]->store);
    return search;
}

/* A spawn's pid is 0 until its parent runs again, or for good if that was killed. */
static struct search await_launch(const struct annex_holder *holder, const struct annex *annex,
                                  int32_t pid)
{
    enum { NAP_NS = 500000, MOST_NAPS = 400 };
    for (int naps = 0;; naps++) {
        struct search unknown = find(holder, annex, 0), known = find(holder, NULL, pid);
        if (known.latest || !unknown.latest || naps == MOST_NAPS)
            return known.latest ? known : unknown;
        nanoseconds_sleep(NAP_NS);
    }
}

struct profile_launch *arrival_settle(const struct annex_holder *holder, const struct annex *annex,
                                      int32_t pid)
{
    struct search search = await_launch(holder, annex, pid);
    if (!search.latest || search.store == &annex->store)
        return NULL;
    search.latest->state = LAUNCH_SETTLED;
    return search.latest;
}
