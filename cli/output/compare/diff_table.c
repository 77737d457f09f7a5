#include "cli/output/compare/diff_table.h"

#include "cli/output/compare/diff_words.h"
#include "cli/output/compare/pair_text.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"
#include "common/screen/screen.h"

static void print_figure(struct grid *grid, const struct change *change, enum column_id id)
{
    TEXT_LOCAL(values, 80);
    diff_add_values(&values, change, id);
    grid_cell(grid, GRID_RIGHT, values.bytes);
    grid_cell(grid, GRID_RIGHT,
              change->figures >> id & 1 ? diff_growth(match_pair(change->match), id).text : NULL);
}

/* Which columns give way on a narrow screen. */
static const unsigned char ranks[COLUMN_IDS] = {
    [COLUMN_MEAN] = GRID_SPARE,   [COLUMN_P50] = GRID_SPARE,   [COLUMN_P99] = GRID_SPARE,
    [COLUMN_MAX] = GRID_SPARE,    [COLUMN_BYTES] = GRID_MINOR, [COLUMN_TEMPORARY] = GRID_MINOR,
    [COLUMN_MODULE] = GRID_ASIDE, [COLUMN_VIA] = GRID_ASIDE};

static bool shows_key(struct report *report, enum column_id id)
{
    return id != COLUMN_SPAN && column_is_present(report, id) && pairs_show_key(id);
}

static void print_titles(struct grid *grid, const struct diff *diff)
{
    struct report *report = diff->reports[AFTER];
    for (const enum column_id *id = diff_shown_figures(diff); *id != COLUMN_IDS; id++) {
        grid_cell(grid, GRID_TITLE | ranks[*id], columns[*id].title);
        grid_cell(grid, GRID_TITLE | GRID_JOINED, "");
    }
    for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++) {
        bool is_asked_for = id == COLUMN_MODULE && report->request.by & BY_MODULE;
        if (shows_key(report, id))
            grid_cell(grid, GRID_TITLE | GRID_LEFT | (is_asked_for ? 0 : ranks[id]),
                      columns[id].title);
    }
    grid_end_row(grid);
}

static void print_keys(struct grid *grid, struct report *report, const struct pair *pair)
{
    TEXT_LOCAL(all, 8192);
    pair_add_keys(&all, pair, "");
    bool lacks_label = report->request.rolls_up && !all.size;
    for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++) {
        if (!shows_key(report, id))
            continue;
        TEXT_LOCAL(key, 8192);
        pair_add_key(&key, pair, id);
        grid_cell(grid, GRID_LEFT, lacks_label ? "(none)" : key.bytes);
        lacks_label = false;
    }
}

static void print_rows(const struct diff *diff, size_t count, struct text *out)
{
    for (struct grid grid = {.out = out}; grid_pass(&grid);) {
        print_titles(&grid, diff);
        for (size_t row = 0; row < count; row++) {
            const struct change *change = diff->changes.items[row];
            for (const enum column_id *id = diff_shown_figures(diff); *id != COLUMN_IDS; id++)
                print_figure(&grid, change, *id);
            print_keys(&grid, diff->reports[AFTER], match_pair(change->match));
            grid_end_row(&grid);
        }
    }
}

static void explain_marks(const struct diff *diff, struct text *out)
{
    const struct report *old = diff->reports[BEFORE], *new = diff->reports[AFTER];
    if (new->request.kind == ROWS_HEAP) {
        if (old->holdings.is_sampled || new->holdings.is_sampled)
            grid_line(out, "Figures after a ~ are estimated from samples.");
        return;
    }
    if (old->estimated || new->estimated)
        grid_line(out, "Times after a ~ are estimated from samples.");
    if (old->has_partial_counts || new->has_partial_counts)
        grid_line(out, "A + marks a count that the budget cut short.");
}

static void print_changes(const struct diff *diff, size_t top, struct text *out)
{
    size_t changed = diff_changed_rows(diff);
    if (changed)
        print_rows(diff, changed < top ? changed : top, out);
    if (changed > top)
        grid_line(out, "%s more changed; --top shows them", COUNT(changed - top));
    TEXT_LOCAL(same, 160);
    diff_add_unchanged(&same, diff);
    if (same.size)
        grid_line(out, "%s", same.bytes);
    if (changed)
        explain_marks(diff, out);
}

static void print_side(const struct diff *diff, enum side side, struct text *out)
{
    TEXT_LOCAL(title, 8192);
    diff_add_side(&title, diff, side);
    grid_line(out, "%s: %s", side_name(side), title.bytes);
    const struct list *gaps = &diff->reports[side]->gaps.entries;
    for (size_t i = 0; i < gaps->count && i < DIFF_SHOWN_GAPS; i++) {
        TEXT_LOCAL(line, 2048);
        phrase_gap(&line, gaps->items[i]);
        grid_line(out, "  gap: %s", line.bytes);
    }
    if (gaps->count > DIFF_SHOWN_GAPS)
        grid_line(out, "  %zu more gaps; 'cprof report' lists them", gaps->count - DIFF_SHOWN_GAPS);
}

static void print_run_changes(const struct diff *diff, struct text *out)
{
    LIST_EACH (const struct run_change, change, &diff->run_changes) {
        TEXT_LOCAL(line, 256);
        diff_add_run_value(&line, change, BEFORE);
        text_add(&line, " -> ");
        diff_add_run_value(&line, change, AFTER);
        text_add(&line, "  ");
        diff_add_run_growth(&line, change);
        grid_line(out, "%-8s %s", change->figure->name, line.bytes);
    }
    LIST_EACH (const struct regression, excused, &diff->excused) {
        TEXT_LOCAL(line, 256);
        diff_add_excuse(&line, excused);
        grid_line(out, "%s", line.bytes);
    }
    if (diff->run_changes.count)
        text_add(out, "\n");
}

static void print_regressions(const struct diff *diff, const struct screen *screen)
{
    size_t count = diff->regressions.count;
    if (count)
        screen_heading(screen, "Regressions");
    for (size_t i = 0; i < count && i < DIFF_SHOWN_REGRESSIONS; i++) {
        TEXT_LOCAL(line, 8192);
        diff_add_regression(&line, diff->regressions.items[i]);
        grid_line(screen->out, "  %s", line.bytes);
    }
    if (count > DIFF_SHOWN_REGRESSIONS)
        grid_line(screen->out, "  %s more; --format json lists them",
                  COUNT(count - DIFF_SHOWN_REGRESSIONS));
}

void diff_print_table(const struct diff *diff, size_t top, bool colour, struct text *out)
{
    print_side(diff, BEFORE, out);
    print_side(diff, AFTER, out);
    text_add(out, "\n");
    print_run_changes(diff, out);
    print_changes(diff, top, out);
    print_regressions(diff, &(struct screen){diff->reports[AFTER], {.colour = colour}, .out = out});
}
