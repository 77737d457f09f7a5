#include "cli/cmd/top_watch.h"

#include <time.h>

#include "cli/model/heap_pool.h"
#include "common/base/nanoseconds.h"
#include "common/query/compare/interval.h"

/* However large the profile, reading takes at most one part in this many of a core. */
enum { REST_FACTOR = 5 };

uint64_t watch_now_ns(void)
{
    return nanoseconds_now(CLOCK_MONOTONIC);
}

static bool continues(const struct report *before, const struct report *after)
{
    return before && after->life == LIFE_RUNNING && before->request.by == after->request.by &&
           before->pid == after->pid && before->start_ns == after->start_ns;
}

bool watch_read(struct watch *watch)
{
    uint64_t now_ns = watch_now_ns(), cpu_ns = nanoseconds_now(CLOCK_PROCESS_CPUTIME_ID);
    static const struct row_choice choice = {COLUMN_TOTAL, .is_compared = true};
    watch->request.choice = &choice;
    struct report *report = model_load(&watch->request), **reports = watch->reports;
    if (!report)
        return false;
    struct top_view *view = &watch->view;
    bool is_first = !reports[AFTER];
    view->whole_run = watch->wants_whole_run || !continues(reports[AFTER], report);
    model_free(reports[BEFORE]);
    reports[BEFORE] = reports[AFTER];
    view->report = reports[AFTER] = report;
    view->interval =
        interval_between((struct report *[]){view->whole_run ? NULL : reports[BEFORE], report});
    view->interval_ns = view->whole_run ? report->elapsed_ns : now_ns - watch->read_ns;
    top_arrange(view);

    /* The first reading also loads debug information. */
    uint64_t rest_ns =
        is_first ? 0 : REST_FACTOR * (nanoseconds_now(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns);
    watch->read_ns = now_ns;
    watch->due_ns = now_ns + (rest_ns > watch->period_ns ? rest_ns : watch->period_ns);
    watch->request.quiet = true;
    return true;
}

void watch_end(struct watch *watch)
{
    heap_pool_free(&watch->view.space);
    model_free(watch->reports[BEFORE]);
    model_free(watch->reports[AFTER]);
}
