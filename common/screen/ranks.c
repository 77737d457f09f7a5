#include "common/screen/ranks.h"

#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"

enum { SHOWN_FUNCTIONS = 5 };

static void print_spread(struct grid *grid, const struct row *row)
{
    const struct counts *counts = &row->counts;
    const struct rank_spread *total = &row->ranks->total_ns;
    grid_cell(grid, GRID_RIGHT, screen_time(counts, total->min).text);
    grid_cell(grid, GRID_RIGHT, screen_time(counts, total->mean).text);
    grid_cell(grid, GRID_RIGHT, screen_time(counts, total->max).text);
    grid_cell(grid, GRID_RIGHT, COUNT((uint64_t)total->max_rank));
    grid_cell(grid, GRID_LEFT, row->key.function->name);
    grid_end_row(grid);
}

void screen_ranks(const struct screen *screen)
{
    static const char titles[][12] = {"min", "mean", "max", "max at rank"};
    const struct report *report = screen->report;
    if (!report->straggler)
        return;
    TEXT_LOCAL(heading, 64);
    text_format(&heading, "Time per rank, over %s ranks", COUNT(report->ranks.entries.count));
    screen_heading(screen, heading.bytes);
    for (struct grid grid = screen_grid(screen); grid_pass(&grid);) {
        for (size_t i = 0; i < sizeof titles / sizeof *titles; i++)
            grid_cell(&grid, GRID_TITLE, titles[i]);
        grid_cell(&grid, GRID_TITLE | GRID_LEFT, "function");
        grid_end_row(&grid);
        /* Helper threads wait the whole run, so working calls come first. */
        size_t count = 0;
        for (uint32_t idle = 0; idle <= OP_IDLE; idle++) {
            LIST_EACH (const struct row, row, &report->functions.rows.entries) {
                if (row->ranks && (row->key.function->flags & OP_IDLE) == idle &&
                    count++ < screen_most(screen, SHOWN_FUNCTIONS))
                    print_spread(&grid, row);
            }
        }
    }
    TEXT_LOCAL(line, 512);
    phrase_straggler(&line, report);
    screen_text(screen, NULL, "  %s", line.bytes);
}
