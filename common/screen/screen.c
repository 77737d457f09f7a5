#include "common/screen/screen.h"

#include <string.h>

#include "common/base/text.h"
#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"

size_t screen_most(const struct screen *screen, size_t usual)
{
    return screen->style.top
               ?: (usual * (SCREEN_QUARTERS - screen->squeeze) + SCREEN_QUARTERS - 1) /
                      SCREEN_QUARTERS;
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

void screen_line(const struct screen *screen, const char *code, const char *line)
{
    add_colour(screen, code);
    text_escaped(screen->out, line, strlen(line));
    add_colour(screen, "0");
    text_add(screen->out, "\n");
}

void screen_heading(const struct screen *screen, const char *heading)
{
    text_add(screen->out, "\n");
    screen_line(screen, "1", heading);
}

struct figure screen_time(const struct counts *counts, uint64_t ns)
{
    struct figure figure = {""};
    struct text text = {.bytes = figure.text, .capacity = sizeof figure.text};
    if (counts->timed || counts->total_ns)
        text_format(&text, "%s%s", counts->estimated ? "~" : "", DURATION(ns));
    return figure;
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

static bool is_missed_more(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct missing_names *)a)->places > ((const struct missing_names *)b)->places;
}

void screen_missing_names(const struct screen *screen, size_t most)
{
    struct list *all = &screen->report->names.missing.entries;
    list_sort(all, screen->report->pool, is_missed_more, NULL);
    for (size_t i = 0; i < all->count && i < most; i++) {
        const struct missing_names *missing = all->items[i];
        grid_line(screen->out, "For names and lines in %s: %s", missing->subject, missing->remedy);
    }
}

void screen_timing_note(const struct screen *screen)
{
    if (screen->report->estimated)
        grid_line(screen->out, "~ marks times estimated from samples; counts are exact");
    if (screen->report->timing == TIMING_OFF)
        grid_line(screen->out, "Timing was off: calls were only counted");
}
