#include "common/screen/run.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "common/format/budget.h"
#include "common/query/phrase.h"

void screen_title(const struct screen *screen)
{
    const struct report *report = screen->report;
    if (!report->program && !report->calls) {
        screen_text(screen, "1", "cprof: no process was traced");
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
    if (report->life == LIFE_KILLED || report->life == LIFE_ENDED)
        text_format(&line, " %s%s", report->life == LIFE_KILLED ? "was killed" : "ended",
                    report->end_is_guess ? ", last seen active at" : " after");
    else if (report->was_left)
        text_add(&line, " was traced for");
    else
        text_add(&line, report->life == LIFE_RUNNING ? " has been running for" : " ran for");
    text_format(&line, " %s", DURATION(report->elapsed_ns));
    if (report->paused_ns)
        text_format(&line, ", %s of it paused", DURATION(report->paused_ns));
    text_add(&line, ":");
    if (report->has_totals && !report->end_is_guess)
        text_format(&line, " %s of CPU,", DURATION(report->cpu_ns));
    text_format(&line, " %s call%s", screen_all_calls(report, report->calls).text,
                plural(report->calls));
    bool threaded = report->thread_count > report->process_count;
    if (threaded)
        text_format(&line, " in %s threads", COUNT(report->thread_count));
    if (report->process_count > 1)
        text_format(&line, " %s %s processes", threaded ? "of" : "in",
                    COUNT(report->process_count));
    screen_text(screen, "1", "%s", line.bytes);
}

static bool is_gone(const struct report *report)
{
    return report->profiles == 1 && report->path[0] &&
           KERNEL(faccessat, AT_FDCWD, report->path, F_OK) == -ENOENT;
}

/* A command is never wrapped, so that it can be pasted. */
void screen_findings(const struct screen *screen)
{
    const struct list *findings = &screen->report->findings;
    if (findings->count)
        screen_heading(screen, "Findings");
    for (size_t i = 0; i < findings->count && i < screen_most_or_usual(screen, REPORT_FINDINGS);
         i++) {
        const struct finding *finding = findings->items[i];
        screen_text(screen, "33", "  * %s", finding->text);
        TEXT_LOCAL(command, 8192);
        phrase_command(&command, screen->report, finding->options);
        if (command.size && !is_gone(screen->report))
            text_format(screen->out, "    %s\n", command.bytes);
    }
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

static void print_overhead(const struct screen *screen)
{
    const struct report *report = screen->report;
    TEXT_LOCAL(excess, 64);
    if (report->budget && report->has_totals &&
        report->overhead_ns > part_of(report->cpu_ns, report->budget, BUDGET_WHOLE))
        text_format(&excess, "; %s of the CPU time, over the budget of %s",
                    SHARE(report->overhead_ns, report->cpu_ns),
                    SHARE(report->budget, BUDGET_WHOLE));
    screen_text(screen, NULL, "Estimated overhead: %s (%s of the working time)%s",
                DURATION(report->overhead_ns), SHARE(report->overhead_ns, report->busy_ns),
                excess.bytes);
}

void screen_footer(const struct screen *screen)
{
    const struct report *report = screen->report;
    bool is_named = report->profiles == 1 && report->path[0];
    bool has_file = is_named && !is_gone(report);
    screen_space(screen);
    if (report->calls) {
        screen_timing_note(screen);
        print_overhead(screen);
    }
    bool is_rank = has_file && report->rank >= 0 && report->rank_count != 1;
    if (report->calls && has_file && !is_rank)
        screen_text(screen, NULL,
                    "More: cprof report PROFILE --by file (or site, error, lock, thread), %s--tree",
                    report->samples ? "--cpu or " : "or ");
    if (is_named && !has_file)
        grid_line(screen->out, "Profile: no longer at %s (deleted or moved)", report->path);
    else if (report->profiles == 1)
        grid_line(screen->out, "Profile: %s", has_file ? report->path : "not saved");
    if (is_rank)
        print_merge_hint(screen);
}
