#include "common/screen/annotations.h"

#include "common/query/figures.h"
#include "common/screen/fit.h"
#include "common/screen/grid.h"

enum { SHOWN_SCOPES = 6, SHOWN_FRAMES = 3, SHOWN_PARTS = 3, PART_ROOM = 40 };

static bool is_shared_scope(const struct row *row)
{
    const struct function *function = row->key.function;
    return function_is_annotation(function) && function->op_class != OP_MARK && row->threads > 1;
}

static void print_average(struct grid *grid, const struct row *row)
{
    const struct counts *counts = &row->counts;
    grid_cell(grid, GRID_RIGHT, counts->timed ? SHARE(counts->total_ns, row->lifetime_ns) : NULL);
    grid_cell(grid, GRID_RIGHT, COUNT(mean_of(counts->calls, row->threads)));
    grid_cell(grid, GRID_RIGHT, screen_time(counts, mean_of(counts->total_ns, row->threads)).text);
    grid_cell(grid, GRID_RIGHT, screen_time(counts, counts_mean_ns(counts)).text);
    grid_cell(grid, GRID_RIGHT, COUNT(row->threads));
    grid_cell(grid, GRID_LEFT, row->key.function->name);
    grid_end_row(grid);
}

void screen_scope_averages(const struct screen *screen)
{
    static const char titles[][8] = {"share", "calls", "total", "mean", "threads"};
    const struct list *rows = &screen->report->functions.rows.entries;
    size_t most = screen_most(screen, SHOWN_SCOPES);
    bool any = false;
    LIST_EACH (const struct row, row, rows)
        any |= is_shared_scope(row);
    if (!any)
        return;
    screen_heading(screen, "Scopes, on average per thread");
    for (struct grid grid = screen_grid(screen); grid_pass(&grid);) {
        for (size_t i = 0; i < sizeof titles / sizeof *titles; i++)
            grid_cell(&grid, GRID_TITLE, titles[i]);
        grid_cell(&grid, GRID_TITLE | GRID_LEFT, "scope");
        grid_end_row(&grid);
        size_t count = 0;
        LIST_EACH (const struct row, row, rows) {
            if (is_shared_scope(row) && count++ < most)
                print_average(&grid, row);
        }
    }
}

static void add_part(struct text *line, const struct frame_part *part)
{
    const struct path *path = part->path, *parent = path->parent;
    text_format(line, "%s in ", DURATION(part->self_ns));
    fit_start(line,
              path->function->op_class == OP_FRAME ? "the frame itself" : path->function->name,
              PART_ROOM);
    if (parent && parent->function->op_class != OP_FRAME) {
        text_add(line, " inside ");
        fit_start(line, parent->function->name, PART_ROOM);
    }
}

static void print_slow_frame(const struct screen *screen, const struct slow_frame *frame)
{
    TEXT_LOCAL(line, 1024);
    for (size_t i = 0; i < frame->part_count && i < (screen->style.top ?: SHOWN_PARTS); i++) {
        if (i && frame->parts[i].self_ns < frame->duration_ns / 50)
            break;
        text_add(&line, i ? ", " : ": ");
        add_part(&line, &frame->parts[i]);
    }
    screen_text(screen, NULL, "  frame %lu took %s%s", frame->number, DURATION(frame->duration_ns),
                line.bytes);
}

void screen_frames(const struct screen *screen)
{
    const struct report *report = screen->report;
    LIST_EACH (const struct row, row, &report->functions.rows.entries) {
        const struct counts *counts = &row->counts;
        if (row->key.function->op_class != OP_FRAME || !counts->timed)
            continue;
        TEXT_LOCAL(line, 256);
        text_format(&line, "Frames: %s, p50 %s, p90 %s, p99 %s, max %s", COUNT(counts->calls),
                    screen_time(counts, row_percentile(row, 500)).text,
                    screen_time(counts, row_percentile(row, 900)).text,
                    screen_time(counts, row_percentile(row, 990)).text, DURATION(counts->max_ns));
        screen_heading(screen, line.bytes);
    }
    for (size_t i = 0; i < report->slow_frames.count && i < screen_most(screen, SHOWN_FRAMES); i++)
        print_slow_frame(screen, report->slow_frames.items[i]);
}
