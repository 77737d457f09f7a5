#include "common/screen/calls.h"

#include "common/query/overview/breakdown_line.h"
#include "common/query/phrase.h"
#include "common/screen/fit.h"
#include "common/screen/grid.h"

enum {
    SHOWN_THREADS = 6,
    SHOWN_SLOWEST = 3,
    SHOWN_THREADLESS = 5,
    SHOWN_CALLERS = 6,
    NAME_ROOM = 48
};

/* A call shorter than this is not worth a line of its own. */
enum { NOTABLE_NS = 1000000 };

static void print_open_call(const struct screen *screen, const struct open_call *open)
{
    TEXT_LOCAL(line, 2048);
    phrase_open_call(&line, &screen->report->names, open);
    const struct path *path = open->call.path->parent;
    for (size_t i = 0; path && i < SHOWN_CALLERS; i++, path = path->parent) {
        text_add(&line, i ? " < " : "; inside ");
        fit_start(&line, path->function->name, NAME_ROOM);
    }
    const struct thread *thread = open->call.thread;
    TEXT_LOCAL(rank, 24);
    if (screen->report->straggler && thread->rank >= 0)
        text_format(&rank, "rank %d, ", thread->rank);
    screen_text(screen, NULL, "  %s (%stid %d): %s", thread->name, rank.bytes, thread->tid,
                line.bytes);
}

/* Threads that want something come before those that wait for work. */
void screen_unfinished(const struct screen *screen)
{
    const struct list *calls = &screen->report->unfinished;
    size_t most = screen_most_or_usual(screen, SHOWN_THREADS), count = 0;
    for (int idle = 0; idle < 2; idle++) {
        LIST_EACH (const struct open_call, open, calls) {
            if (!open->innermost || open->call.idle != idle)
                continue;
            if (!count++)
                screen_heading(screen, "Unfinished calls");
            if (count <= most)
                print_open_call(screen, open);
        }
    }
    if (count > most)
        screen_text(screen, NULL, "  and %s more threads (--top N shows more)",
                    COUNT(count - most));
}

static bool has_more_calls(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct row *)a)->counts.calls > ((const struct row *)b)->counts.calls;
}

static struct list find_threadless(struct report *report)
{
    struct table in_threads = {0}, rest = {0};
    table_regroup(&in_threads, report->pool, &report->overview, NULL);
    LIST_EACH (const struct row, row, &report->functions.rows.entries) {
        const struct row *known = table_lookup(&in_threads, &row->key);
        struct counts left = {.calls =
                                  excess_of(row->counts.calls, known ? known->counts.calls : 0)};
        if (left.calls)
            table_add(&rest, report->pool, &row->key, &left, RECURSION_NONE);
    }
    list_sort(&rest.rows.entries, report->pool, has_more_calls, NULL);
    return rest.rows.entries;
}

void screen_threadless(const struct screen *screen)
{
    uint64_t calls = screen->report->calls;
    LIST_EACH (const struct thread_group, group, &screen->report->groups.entries)
        calls = excess_of(calls, group->calls);
    if (!calls)
        return;
    TEXT_LOCAL(heading, 128);
    text_format(&heading, "%s call%s counted with no thread or time, as the profile was full",
                COUNT(calls), plural(calls));
    screen_heading(screen, heading.bytes);
    struct list rows = find_threadless(screen->report);
    for (struct grid grid = screen_grid(screen); grid_pass(&grid);) {
        for (size_t i = 0; i < rows.count && i < screen_most(screen, SHOWN_THREADLESS); i++) {
            const struct row *row = rows.items[i];
            grid_cell(&grid, GRID_RIGHT, COUNT(row->counts.calls));
            grid_cell(&grid, GRID_LEFT, row->key.function->name);
            grid_end_row(&grid);
        }
    }
}

static void print_stack(const struct screen *screen, const struct stack *stack)
{
    TEXT_LOCAL(line, 1024);
    for (size_t i = 0; i < stack->depth && i < SHOWN_CALLERS; i++) {
        text_add(&line, i ? " < " : "");
        TEXT_LOCAL(name, 4 * NAME_ROOM);
        phrase_site(&name, names_resolve(&screen->report->names, stack->places[i])->name);
        fit_start(&line, name.bytes, NAME_ROOM);
    }
    screen_text(screen, NULL, "%10s%s%s", "", line.bytes,
                stack->depth > SHOWN_CALLERS ? " < ..." : "");
}

static bool repeats_a_slower_call(const struct report *report, const struct slow_call *slow)
{
    LIST_EACH (const struct slow_call, other, &report->slowest) {
        const struct call *a = &other->call, *b = &slow->call;
        if (a->function == b->function && a->site == b->site && a->file == b->file &&
            a->lock == b->lock && a->stack == b->stack)
            return other != slow;
    }
    return false;
}

/* A call that never sleeps is left out if it was preempted, or without the kernel's totals may have
 * been: the little that it took itself cannot be told. */
static uint64_t own_ns(const struct slow_call *slow)
{
    const struct thread *thread = &slow->thread;
    bool is_suspect =
        function_never_sleeps(slow->call.function) &&
        (thread->has_totals ? slow->runnable_ns : thread->runnable_ns) >= slow->duration_ns / 4;
    return is_suspect ? 0 : slow->duration_ns - slow->runnable_ns;
}

static bool is_slower(const void *a, const void *b, const void *context)
{
    (void)context;
    return own_ns(a) > own_ns(b);
}

void screen_slowest(const struct screen *screen)
{
    struct report *report = screen->report;
    size_t most = screen_most(screen, SHOWN_SLOWEST), count = 0;
    list_sort(&report->slowest, report->pool, is_slower, NULL);
    LIST_EACH (const struct slow_call, slow, &report->slowest) {
        if (count == most || (own_ns(slow) < NOTABLE_NS && !screen->style.top))
            return;
        if (!screen->style.top && repeats_a_slower_call(report, slow))
            continue;
        if (!count++)
            screen_heading(screen, "Slowest calls");
        TEXT_LOCAL(line, 2048);
        phrase_call(&line, &report->names, &slow->call);
        if (report->thread_count > 1)
            text_format(&line, ", in %s", slow->thread.name);
        if (report->thread_count > 1 && !slow->thread.is_crowd)
            text_format(&line, " (tid %d)", slow->thread.tid);
        uint64_t ns = own_ns(slow) ?: slow->duration_ns;
        if (slow->runnable_ns >= slow->duration_ns / 10)
            text_format(&line, "; preempted for %s%s", DURATION(slow->runnable_ns),
                        own_ns(slow) ? " more" : "");
        screen_text(screen, NULL, "  %6s  %s", DURATION(ns), line.bytes);
        if (slow->call.stack)
            print_stack(screen, slow->call.stack);
    }
}
