/* The first screen: what ran, the findings, the threads, and what could not be seen. */
#include "common/screen/screen.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/kernel.h"
#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"
#include "common/text.h"

enum { SHOWN_GAPS = 5, SHOWN_THREADS = 6, SHOWN_SLOWEST = 3, SHOWN_CALLERS = 6, NAME_ROOM = 48 };

/* A call shorter than this is not worth a line of its own. */
enum { NOTABLE_NS = 1000000 };

enum { SCREEN_LINES = 60, QUARTERS = 4, DRAFT_BYTES = 16 << 10 };

size_t screen_most(const struct screen *screen, size_t usual)
{
    return screen->style.top ?: (usual * (QUARTERS - screen->squeeze) + QUARTERS - 1) / QUARTERS;
}

size_t screen_most_or_usual(const struct screen *screen, size_t usual)
{
    return screen->style.top && screen->style.top < usual ? usual : screen_most(screen, usual);
}

static void add_colour(const struct screen *screen, const char *code)
{
    if (screen->style.colour)
        text_format(screen->out, "\033[%sm", code);
}

static void print_coloured(const struct screen *screen, const char *code, const char *line)
{
    add_colour(screen, code);
    text_escaped(screen->out, line, strlen(line));
    add_colour(screen, "0");
    text_add(screen->out, "\n");
}

void screen_heading(const struct screen *screen, const char *heading)
{
    text_add(screen->out, "\n");
    print_coloured(screen, "1", heading);
}

struct figure screen_time(const struct counts *counts, uint64_t ns)
{
    struct figure figure = {""};
    struct text text = {.bytes = figure.text, .capacity = sizeof figure.text};
    if (counts->timed || counts->total_ns)
        text_format(&text, "%s%s", counts->estimated ? "~" : "", DURATION(ns));
    return figure;
}

static void print_title(const struct screen *screen)
{
    const struct report *report = screen->report;
    if (!report->program && !report->calls) {
        print_coloured(screen, "1", "cprof: no process was traced");
        return;
    }
    TEXT_LOCAL(line, 512);
    text_format(&line, "cprof: %.200s", report->program ?: "?");
    if (report->profiles > 1)
        text_format(&line, " (%s profiles)", COUNT(report->profiles));
    else if (report->rank >= 0)
        text_format(&line, " (rank %d, pid %d)", report->rank, report->pid);
    else if (report->pid)
        text_format(&line, " (pid %d)", report->pid);
    if (report->life == LIFE_KILLED)
        text_add(&line,
                 report->end_is_guess ? " was killed, last seen active at" : " was killed after");
    else
        text_add(&line, report->life == LIFE_RUNNING ? " has been running for" : " ran for");
    text_format(&line, " %s", DURATION(report->elapsed_ns));
    if (report->paused_ns)
        text_format(&line, ", %s of it paused", DURATION(report->paused_ns));
    text_format(&line, ": %s call%s", COUNT(report->calls), plural(report->calls));
    bool threaded = report->thread_count > report->process_count;
    if (threaded)
        text_format(&line, " in %s threads", COUNT(report->thread_count));
    if (report->process_count > 1)
        text_format(&line, " %s %s processes", threaded ? "of" : "in",
                    COUNT(report->process_count));
    print_coloured(screen, "1", line.bytes);
}

static void print_findings(const struct screen *screen)
{
    if (screen->report->findings.count)
        screen_heading(screen, "Findings");
    LIST_EACH (const struct finding, finding, &screen->report->findings) {
        text_add(screen->out, "  * ");
        print_coloured(screen, "33", finding->text);
    }
}

static void print_open_call(const struct screen *screen, const struct open_call *open)
{
    TEXT_LOCAL(line, 2048);
    phrase_open_call(&line, &screen->report->names, open);
    const struct path *path = open->call.path->parent;
    for (size_t i = 0; path && i < SHOWN_CALLERS; i++, path = path->parent) {
        text_add(&line, i ? " < " : "; inside ");
        grid_add_head(&line, path->function->name, NAME_ROOM);
    }
    const struct thread *thread = open->call.thread;
    TEXT_LOCAL(rank, 24);
    if (screen->report->straggler && thread->rank >= 0)
        text_format(&rank, "rank %d, ", thread->rank);
    grid_line(screen->out, "  %s (%stid %d): %s", thread->name, rank.bytes, thread->tid,
              line.bytes);
}

/* Threads that want something come before those that wait for work. */
static void print_unfinished(const struct screen *screen)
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
        grid_line(screen->out, "  and %s more threads (--top N shows more)", COUNT(count - most));
}

static void print_stack(const struct screen *screen, const struct stack *stack)
{
    TEXT_LOCAL(line, 1024);
    for (size_t i = 0; i < stack->depth && i < SHOWN_CALLERS; i++) {
        text_add(&line, i ? " < " : "");
        TEXT_LOCAL(name, 4 * NAME_ROOM);
        phrase_site(&name, names_resolve(&screen->report->names, stack->places[i])->name);
        grid_add_head(&line, name.bytes, NAME_ROOM);
    }
    grid_line(screen->out, "%10s%s%s", "", line.bytes,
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

static void print_slowest(const struct screen *screen)
{
    struct report *report = screen->report;
    size_t most = screen_most(screen, SHOWN_SLOWEST), count = 0;
    LIST_EACH (const struct slow_call, slow, &report->slowest) {
        if (count == most || (slow->duration_ns < NOTABLE_NS && !screen->style.top))
            return;
        if (!screen->style.top && repeats_a_slower_call(report, slow))
            continue;
        if (!count++)
            screen_heading(screen, "Slowest calls");
        TEXT_LOCAL(line, 2048);
        phrase_call(&line, &report->names, &slow->call);
        if (report->thread_count > 1)
            text_format(&line, ", in %s (tid %d)", slow->thread.name, slow->thread.tid);
        grid_line(screen->out, "  %6s  %s", DURATION(slow->duration_ns), line.bytes);
        if (slow->call.stack)
            print_stack(screen, slow->call.stack);
    }
}

void screen_gaps(const struct screen *screen, size_t most)
{
    const struct list *gaps = &screen->report->gaps.entries;
    if (gaps->count)
        screen_heading(screen, "Gaps");
    for (size_t i = 0; i < gaps->count && i < most; i++) {
        TEXT_LOCAL(line, 2048);
        phrase_gap(&line, gaps->items[i]);
        grid_line(screen->out, "  %s", line.bytes);
    }
    if (gaps->count > most)
        grid_line(screen->out, "  and %s more (cprof report --format json lists all)",
                  COUNT(gaps->count - most));
}

void screen_timing_note(const struct screen *screen)
{
    if (screen->report->estimated)
        grid_line(screen->out, "~ marks times estimated from samples; counts are exact");
    if (screen->report->timing == TIMING_OFF)
        grid_line(screen->out, "Timing was off: calls were only counted");
}

static void add_shell_word(struct text *text, const char *word, size_t size)
{
    for (size_t i = 0; i < size; i++)
        text_format(text, "%s%c", strchr(" !\"#$&'()*;<>?[\\]^`{|}~", word[i]) ? "\\" : "",
                    word[i]);
}

static void print_merge_hint(const struct screen *screen)
{
    const char *path = screen->report->path;
    TEXT_LOCAL(folder, 4096);
    add_shell_word(&folder, path, (size_t)(text_basename(path) - path));
    grid_line(screen->out, "This is one rank. To merge them all: cprof report %s",
              screen->style.ranks_word
                  ?: folder.size ? folder.bytes
                                 : ".");
}

static void print_footer(const struct screen *screen)
{
    const struct report *report = screen->report;
    bool is_named = report->profiles == 1 && report->path[0];
    bool has_file = is_named && KERNEL(faccessat, AT_FDCWD, report->path, F_OK) != -ENOENT;
    text_add(screen->out, "\n");
    if (report->calls) {
        screen_timing_note(screen);
        grid_line(screen->out, "Estimated overhead: %s (%s of the working time)",
                  DURATION(report->overhead_ns), SHARE(report->overhead_ns, report->busy_ns));
    }
    bool is_rank = has_file && report->rank >= 0 && report->rank_count != 1;
    if (report->calls && has_file && !is_rank)
        grid_line(screen->out,
                  "More: cprof report PROFILE --by file (or site, error, lock, thread), or --tree");
    if (is_named && !has_file)
        grid_line(screen->out, "Profile: no longer at %s (deleted or moved)", report->path);
    else if (report->profiles == 1)
        grid_line(screen->out, "Profile: %s", has_file ? report->path : "not saved");
    if (is_rank)
        print_merge_hint(screen);
}

static void print_screen(const struct screen *screen)
{
    print_title(screen);
    print_findings(screen);
    print_unfinished(screen);
    screen_threads(screen);
    screen_scope_averages(screen);
    screen_frames(screen);
    screen_ranks(screen);
    print_slowest(screen);
    screen_gaps(screen, screen_most_or_usual(screen, SHOWN_GAPS));
    if (screen->report->pool->exhausted)
        grid_line(screen->out, "Memory ran out, so this table is incomplete");
    print_footer(screen);
}

/* Prints the screen only if it fits. */
static bool print_if_it_fits(struct screen screen)
{
    TEXT_LOCAL(draft, DRAFT_BYTES);
    struct text *out = screen.out;
    screen.out = &draft;
    print_screen(&screen);
    size_t lines = 0;
    for (size_t i = 0; i < draft.size; i++)
        lines += draft.bytes[i] == '\n';
    if (draft.cut || lines > SCREEN_LINES)
        return false;
    text_append(out, draft.bytes, draft.size);
    return true;
}

void summary_print_report(struct report *report, const struct summary_style *style,
                          struct text *out)
{
    struct screen screen = {report, style ? *style : (struct summary_style){0}, .out = out};
    for (; !screen.style.top && screen.squeeze < QUARTERS - 1; screen.squeeze++) {
        if (print_if_it_fits(screen))
            return;
    }
    print_screen(&screen);
}
