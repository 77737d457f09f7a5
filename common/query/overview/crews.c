#include "common/query/overview/crews.h"

#include "common/query/figures.h"

static void widen(struct crew_range *range, bool is_first, uint64_t sum, uint64_t workers)
{
    uint64_t each = mean_of(sum, workers);
    range->least = is_first || each < range->least ? each : range->least;
    range->most = each > range->most ? each : range->most;
    range->sum += sum;
}

void crews_add(struct report *report, const struct thread *thread, const char *stem)
{
    /* A program's first thread takes part in the work, as with OpenMP, or only waits for it. */
    bool is_main = thread->tid == thread->pid;
    bool leads = is_main && !thread->is_forked && thread->idle_ns > thread->lifetime_ns / 2;
    if (leads || thread->replaced || !thread->tid)
        return;
    struct crew key = {thread->program, .name = stem};
    struct crew *crew =
        map_get(&report->crews, report->pool, &key, offsetof(struct crew, workers), sizeof key);
    if (!crew)
        return;
    uint64_t busy_ns =
        thread->has_totals ? thread->cpu_ns : excess_of(thread->lifetime_ns, thread->idle_ns);
    if (mean_of(busy_ns, thread->count) >= crew->busy_ns.most)
        crew->busiest_tid = thread->tid;
    widen(&crew->busy_ns, !crew->workers, busy_ns, thread->count);
    widen(&crew->calls, !crew->workers, thread->calls, thread->count);
    crew->workers += thread->count;
    crew->has_threads |= !is_main;
    crew->lacks_totals |= !thread->has_totals;
}
