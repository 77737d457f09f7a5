#include "common/screen/heap.h"

#include <string.h>

enum { USUAL_LINES = 4, MOST_LINES = 32 };

struct figure screen_estimate(struct figure figure, bool is_estimate)
{
    struct figure marked;
    text_format(&(struct text){marked.text, .capacity = sizeof marked.text}, "%s%s",
                is_estimate ? "~" : "", figure.text);
    return marked;
}

static void print_resident(const struct screen *screen, const struct holdings *holdings)
{
    if (!holdings->resident_bytes)
        return;
    screen_text(
        screen, NULL, "Resident%s: %s (%s at most): %s anonymous, %s of files, %s cprof's table",
        holdings->processes > 1 ? ", summed" : "", BYTES(holdings->resident_bytes),
        BYTES(holdings->most_resident_bytes),
        BYTES(holdings->anonymous_bytes - holdings->table_bytes),
        BYTES(holdings->resident_bytes - holdings->anonymous_bytes), BYTES(holdings->table_bytes));
}

/* As after an attachment, in a module that also takes the function's address. */
static bool misses_allocator_calls(const struct report *report)
{
    static const char starts[][12] = {"malloc in ", "calloc in ", "realloc in ", "free in "};
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
            if (!strncmp(gap->subject, starts[i], strlen(starts[i])))
                return true;
        }
    }
    return false;
}

void screen_heap_totals(const struct screen *screen)
{
    const struct holdings *holdings = &screen->report->holdings;
    const struct heap_counts *heap = &holdings->heap;
    if (!holdings->processes)
        return;
    const char *mark = holdings->is_sampled ? "~" : "";
    TEXT_LOCAL(note, 128);
    if (holdings->processes > 1)
        text_format(&note, "; summed over %s programs", COUNT(holdings->processes));
    if (holdings->is_sampled)
        text_add(&note, "; ~ marks estimates");
    screen_text(screen, NULL,
                "Heap: %s%s at the peak, %s%s live in %s%s block%s, of %s%s allocated%s", mark,
                BYTES(heap->peak_bytes), mark, BYTES(heap->live_bytes), mark,
                COUNT(heap->live_blocks), plural(heap->live_blocks), mark, COUNT(holdings->calls),
                note.bytes);
    if (misses_allocator_calls(screen->report))
        screen_text(screen, NULL,
                    "Some allocator calls are gaps: blocks may be missing, and freed ones may pass "
                    "for live");
    print_resident(screen, holdings);
}

static void print_line(struct grid *grid, struct report *report, const struct heap_line *line)
{
    const struct figure figures[] = {figure_bytes(line->heap.peak_bytes),
                                     figure_bytes(line->heap.live_bytes), figure_count(line->calls),
                                     figure_count(line->heap.temporary)};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        grid_cell(grid, GRID_RIGHT, screen_estimate(figures[i], report->holdings.is_sampled).text);
    TEXT_LOCAL(name, 512);
    heap_line_describe(&name, &report->names, line);
    grid_cell(grid, GRID_LEFT, name.bytes);
    grid_end_row(grid);
}

void screen_heap(const struct screen *screen)
{
    struct report *report = screen->report;
    if (!report->holdings.processes)
        return;
    struct heap_line lines[MOST_LINES];
    size_t count = holdings_lead(&report->holdings, &report->names, HOLDERS_BY_PEAK, lines,
                                 least_of(screen_most(screen, USUAL_LINES), MOST_LINES));
    screen_space(screen);
    screen_heap_totals(screen);
    for (struct grid grid = screen_grid(screen); count && grid_pass(&grid);) {
        grid_cell(&grid, GRID_TITLE, "peak");
        grid_cell(&grid, GRID_TITLE, "live");
        grid_cell(&grid, GRID_TITLE, "calls");
        grid_cell(&grid, GRID_TITLE, "temporary");
        grid_cell(&grid, GRID_TITLE | GRID_LEFT, "allocated by");
        grid_end_row(&grid);
        for (size_t i = 0; i < count; i++)
            print_line(&grid, report, &lines[i]);
    }
}
