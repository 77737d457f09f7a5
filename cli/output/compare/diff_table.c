#include "cli/output/compare/diff_table.h"

#include <stdio.h>

#include "cli/output/compare/pair_text.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"
#include "common/screen/screen.h"

enum { SHOWN_GAPS = 5, SHOWN_REGRESSIONS = 100 };

static struct figure growth_of(const struct pair *pair, enum column_id id)
{
    double before = (double)pair_figure(pair, BEFORE, id);
    double after = (double)pair_figure(pair, AFTER, id);
    if (!before || !pair->rows[AFTER].counts.calls)
        return before ? (struct figure){"gone"} : (struct figure){"new"};
    struct figure figure;
    double percent = 100 * (after - before) / before;
    snprintf(figure.text, sizeof figure.text, "%+.*f%%", percent * percent < 100, percent);
    return figure;
}

/* "100 -> 250" */
static void add_values(struct text *text, const struct pair *pair, enum column_id id)
{
    struct figure before = pair_figure_text(pair, BEFORE, id);
    struct figure after = pair_figure_text(pair, AFTER, id);
    text_format(text, "%s -> %s", *before.text ? before.text : "0", *after.text ? after.text : "0");
}

static void print_figure(struct grid *grid, const struct change *change, enum column_id id)
{
    const struct pair *pair = change->pair;
    bool changed = change->figures >> id & 1;
    TEXT_LOCAL(values, 80);
    if (changed)
        add_values(&values, pair, id);
    else if (id == COLUMN_CALLS || id == COLUMN_TOTAL)
        text_add(&values, pair_figure_text(pair, AFTER, id).text);
    grid_cell(grid, GRID_RIGHT, values.bytes);
    grid_cell(grid, GRID_RIGHT, changed ? growth_of(pair, id).text : NULL);
}

static void print_rows(const struct diff *diff, size_t count, struct text *out)
{
    const enum column_id *shown = kind_of(diff->reports[AFTER])->changes;
    for (struct grid grid = {.out = out}; grid_pass(&grid);) {
        for (size_t i = 0; shown[i] != COLUMN_IDS; i++) {
            grid_cell(&grid, GRID_TITLE, columns[shown[i]].title);
            grid_cell(&grid, GRID_TITLE, "");
        }
        grid_cell(&grid, GRID_TITLE | GRID_LEFT, "function");
        grid_end_row(&grid);
        for (size_t row = 0; row < count; row++) {
            const struct change *change = diff->changes.items[row];
            for (size_t i = 0; shown[i] != COLUMN_IDS; i++)
                print_figure(&grid, change, shown[i]);
            TEXT_LOCAL(name, 8192);
            text_add(&name, change->pair->keys[COLUMN_NAME]);
            pair_add_keys(&name, change->pair, "  ");
            grid_cell(&grid, GRID_LEFT, name.bytes);
            grid_end_row(&grid);
        }
    }
}

static void print_changes(const struct diff *diff, size_t top, struct text *out)
{
    const enum column_id *shown = kind_of(diff->reports[AFTER])->changes;
    uint64_t visible = 0;
    for (size_t i = 0; shown[i] != COLUMN_IDS; i++)
        visible |= (uint64_t)1 << shown[i];
    size_t changed = 0;
    LIST_EACH (const struct change, change, &diff->changes)
        changed += (change->figures & visible) != 0;
    if (changed)
        print_rows(diff, changed < top ? changed : top, out);
    if (changed > top)
        grid_line(out, "%s more changed; --top shows them", COUNT(changed - top));
    size_t same = diff->changes.count - changed;
    if (same)
        grid_line(
            out, "%s%s row%s with %s", changed ? "" : "No change: ", COUNT(same), plural(same),
            !column_is_of(COLUMN_CALLS, diff->reports[AFTER]->request.kind) ? "times within noise"
            : diff_has_times(diff) ? "the same counts, and times within noise"
                                   : "the same counts");
    if (diff->reports[BEFORE]->estimated || diff->reports[AFTER]->estimated)
        grid_line(out, "Times after a ~ are estimated from samples.");
}

static void print_run(const struct diff *diff, enum side side, struct text *out)
{
    const struct report *report = diff->reports[side];
    static const char *const lives[] = {
        [LIFE_RUNNING] = ", still running", [LIFE_EXITED] = "", [LIFE_KILLED] = ", killed"};
    grid_line(out, "%s: %s, %s calls in %s%s%s (%s%s)", diff_side_name(side),
              report->program ?: "no program", COUNT(report->calls),
              report->end_is_guess ? "at least " : "", DURATION(report->elapsed_ns),
              lives[report->life], report->path, report->profiles > 1 ? " and others" : "");
    const struct list *gaps = &report->gaps.entries;
    for (size_t i = 0; i < gaps->count && i < SHOWN_GAPS; i++) {
        TEXT_LOCAL(line, 2048);
        phrase_gap(&line, gaps->items[i]);
        grid_line(out, "  gap: %s", line.bytes);
    }
    if (gaps->count > SHOWN_GAPS)
        grid_line(out, "  %zu more gaps; 'cprof report' lists them", gaps->count - SHOWN_GAPS);
}

static void print_regressions(const struct diff *diff, const struct screen *screen)
{
    size_t count = diff->regressions.count;
    if (count)
        screen_heading(screen, "Regressions");
    for (size_t i = 0; i < count && i < SHOWN_REGRESSIONS; i++) {
        const struct regression *regression = diff->regressions.items[i];
        const struct pair *pair = regression->pair;
        enum column_id id = regression->gate->id;
        TEXT_LOCAL(line, 8192);
        text_add(&line, pair->keys[COLUMN_NAME]);
        pair_add_keys(&line, pair, ", ");
        text_format(&line, ": %s ", gate_figure_name(id).text);
        add_values(&line, pair, id);
        grid_line(screen->out, "  %s (%s; the limit is %s)", line.bytes, growth_of(pair, id).text,
                  regression->gate->limit);
    }
    if (count > SHOWN_REGRESSIONS)
        grid_line(screen->out, "  %s more; --format json lists them",
                  COUNT(count - SHOWN_REGRESSIONS));
}

void diff_print_table(const struct diff *diff, size_t top, bool colour, struct text *out)
{
    print_run(diff, BEFORE, out);
    print_run(diff, AFTER, out);
    text_add(out, "\n");
    print_changes(diff, top, out);
    print_regressions(diff, &(struct screen){diff->reports[AFTER], {.colour = colour}, .out = out});
}
