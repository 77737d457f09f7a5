#include "cli/model/launches.h"

/* A launch's ranks run together. This allows for short ones, and for the nodes' clocks. */
#define LONGEST_LULL_NS 10000000000

struct seat {
    int64_t rank;
    size_t last; /* 1 + the index of the rank's latest run */
};

static bool starts_first(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct rank_run *)a)->start_ns < ((const struct rank_run *)b)->start_ns;
}

static const struct rank_run *run_at(const struct list *runs, size_t index)
{
    return runs->items[index];
}

/* The first run of the launch that `index` is in, and not before `least`. A launcher waits for all
 * its ranks, so one that was still running belongs to the same launch. */
static size_t first_with(const struct list *runs, size_t index, size_t least)
{
    size_t first = index;
    while (first > least && run_at(runs, first - 1)->end_ns > run_at(runs, index)->start_ns)
        first--;
    return first;
}

uint64_t launches_newest_start_ns(struct list *runs, struct pool *pool)
{
    list_sort(runs, pool, starts_first, NULL);
    struct map seats = {0};
    size_t first = 0;
    uint64_t over_ns = 0; /* when the launch so far is certainly over */
    for (size_t i = 0; i < runs->count; i++) {
        const struct rank_run *run = run_at(runs, i);
        struct seat *seat = map_get(&seats, pool, &run->rank, sizeof run->rank, sizeof *seat);
        if (seat->last > first || run->start_ns > over_ns) {
            first = first_with(runs, i, seat->last > first ? seat->last : first);
            over_ns = 0;
        }
        seat->last = i + 1;
        uint64_t own_ns = run->end_ns ? run->end_ns + LONGEST_LULL_NS : UINT64_MAX;
        over_ns = own_ns > over_ns ? own_ns : over_ns;
    }
    return runs->count ? run_at(runs, first)->start_ns : 0;
}
