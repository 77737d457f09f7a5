#include "common/query/read/ranks.h"

#include "common/query/read/decode.h"

void ranks_add_process(struct scan *scan, const struct process *process, bool last)
{
    struct report *report = scan->report;
    int64_t number = process->rank;
    struct rank_time *rank =
        map_get(&report->ranks, report->pool, &number, sizeof number, sizeof *rank);
    if (!rank)
        return;
    rank->host = decode_text(scan, scan->reader->header->host);
    rank->mpi_ns += process->mpi_ns;
    rank->in_mpi |= process->in_mpi;
    rank->end_is_guess |= process->end_is_guess;
    uint64_t elapsed_ns =
        rank->earlier_ns + process->end_ns - process->start_ns - process->paused_ns;
    if (rank->elapsed_ns < elapsed_ns)
        rank->elapsed_ns = elapsed_ns;
    if (last) {
        rank->earlier_ns = rank->elapsed_ns;
        table_end_rank(&report->table, process->rank);
        table_end_rank(&report->functions, process->rank);
    }
}

static bool is_lower_rank(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct rank_time *)a)->rank < ((const struct rank_time *)b)->rank;
}

/* A rank that hangs shows no sign of life, but was killed with those that waited for it. */
static void extend_killed(const struct list *ranks)
{
    uint64_t longest_ns = 0;
    bool any_waited = false;
    LIST_EACH (const struct rank_time, rank, ranks) {
        longest_ns = rank->elapsed_ns > longest_ns ? rank->elapsed_ns : longest_ns;
        any_waited |= rank->in_mpi;
    }
    LIST_EACH (struct rank_time, rank, ranks) {
        if (!any_waited || !rank->end_is_guess)
            continue;
        rank->mpi_ns += rank->in_mpi ? longest_ns - rank->elapsed_ns : 0;
        rank->elapsed_ns = longest_ns;
    }
}

/* The others wait for the straggler inside MPI, so it is the one longest outside. */
void ranks_find_straggler(struct report *report)
{
    list_sort(&report->ranks.entries, report->pool, is_lower_rank, NULL);
    if (report->ranks.entries.count < 2)
        return;
    extend_killed(&report->ranks.entries);
    const struct rank_time *found = NULL;
    LIST_EACH (const struct rank_time, rank, &report->ranks.entries) {
        if (!found || rank_own_ns(rank) > rank_own_ns(found) ||
            (rank_own_ns(rank) == rank_own_ns(found) && found->in_mpi && !rank->in_mpi))
            found = rank;
    }
    report->straggler = found;
}
