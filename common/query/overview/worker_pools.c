#include "common/query/overview/worker_pools.h"

#include "common/query/figures.h"

static void widen(struct worker_pool_range *range, bool is_first, uint64_t sum, uint64_t workers)
{
    uint64_t each = mean_of(sum, workers);
    range->least = is_first || each < range->least ? each : range->least;
    range->most = each > range->most ? each : range->most;
    range->sum += sum;
}

void worker_pools_add(struct report *report, const struct thread *thread, const char *stem)
{
    /* A program's first thread takes part in the work, as with OpenMP, or only waits for it. */
    bool is_main = thread->tid == thread->pid;
    bool leads = is_main && !thread->is_forked && thread->idle_ns > thread->lifetime_ns / 2;
    if (leads || thread->replaced || !thread->tid)
        return;
    struct worker_pool key = {thread->program, .name = stem};
    struct worker_pool *worker_pool = map_get(&report->worker_pools, report->pool, &key,
                                              offsetof(struct worker_pool, workers), sizeof key);
    if (!worker_pool)
        return;
    uint64_t busy_ns =
        thread->has_totals ? thread->cpu_ns : excess_of(thread->lifetime_ns, thread->idle_ns);
    if (mean_of(busy_ns, thread->count) >= worker_pool->busy_ns.most) {
        worker_pool->busiest_tid = thread->tid;
        worker_pool->is_led_by_first = is_main && !thread->is_forked;
    }
    widen(&worker_pool->busy_ns, !worker_pool->workers, busy_ns, thread->count);
    widen(&worker_pool->calls, !worker_pool->workers, thread->calls, thread->count);
    worker_pool->workers += thread->count;
    worker_pool->has_threads |= !is_main;
    worker_pool->lacks_totals |= !thread->has_totals;
}
