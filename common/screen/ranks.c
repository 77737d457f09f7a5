/* How a job's time varies over its ranks. */
#include "common/query/figures.h"
#include "common/screen/grid.h"
#include "common/screen/screen.h"

enum { SHOWN_FUNCTIONS = 5 };

/* Ranks this close to the mean are in step. */
enum { IN_STEP_DIVISOR = 20 };

static void print_straggler(const struct screen *screen)
{
    const struct report *report = screen->report;
    const struct rank_time *straggler = report->straggler;
    uint64_t sum = 0, mpi = 0, own = rank_own_ns(straggler);
    LIST_EACH (const struct rank_time, rank, &report->ranks.entries) {
        sum += rank_own_ns(rank);
        mpi += rank->mpi_ns;
    }
    uint64_t mean = mean_of(sum, report->ranks.entries.count);
    grid_line(screen->out, "  straggler: rank %ld on %s ran %s%s, against a mean of %s%s",
              straggler->rank, straggler->host ?: "?", DURATION(own), mpi ? " outside MPI" : "",
              DURATION(mean),
              own - mean <= mean / IN_STEP_DIVISOR ? " (the ranks are in step)" : "");
}

static void print_spread(struct grid *grid, const struct row *row, size_t ranks)
{
    const struct counts *counts = &row->counts;
    const struct rank_spread *total = &row->ranks->total_ns;
    grid_cell(grid, GRID_RIGHT, screen_time(counts, total->min).text);
    grid_cell(grid, GRID_RIGHT, screen_time(counts, mean_of(total->sum, ranks)).text);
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
    for (struct grid grid = {screen->out, .indent = 2}; grid_pass(&grid);) {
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
                    print_spread(&grid, row, report->ranks.entries.count);
            }
        }
    }
    print_straggler(screen);
}
