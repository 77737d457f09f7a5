#include "cli/output/compare/diff_words.h"

#include <stdio.h>

#include "cli/output/compare/pair_text.h"
#include "cli/output/time/span_option.h"

const enum column_id *diff_shown_figures(const struct diff *diff)
{
    return kind_of(diff->reports[AFTER])->changes;
}

size_t diff_changed_rows(const struct diff *diff)
{
    uint64_t visible = 0;
    for (const enum column_id *id = diff_shown_figures(diff); *id != COLUMN_IDS; id++)
        visible |= (uint64_t)1 << *id;
    size_t changed = 0;
    LIST_EACH (const struct change, change, &diff->changes)
        changed += (change->figures & visible) != 0;
    return changed;
}

static struct figure growth_of(uint64_t before, uint64_t after)
{
    struct figure figure = {"new"};
    double percent = before ? 100 * ((double)after - (double)before) / (double)before : 0;
    if (before || !after)
        snprintf(figure.text, sizeof figure.text, "%+.*f%%", percent * percent < 100, percent);
    return figure;
}

struct figure diff_growth(const struct pair *pair, enum column_id id)
{
    uint64_t before = pair_figure(pair, BEFORE, id);
    return before && !pair_is_on(pair, AFTER) ? (struct figure){"gone"}
                                              : growth_of(before, pair_figure(pair, AFTER, id));
}

static void add_both(struct text *text, const struct pair *pair, enum column_id id)
{
    struct figure before = pair_figure_text(pair, BEFORE, id);
    struct figure after = pair_figure_text(pair, AFTER, id);
    text_format(text, "%s -> %s", *before.text ? before.text : "0", *after.text ? after.text : "0");
}

void diff_add_values(struct text *text, const struct change *change, enum column_id id)
{
    if (change->figures >> id & 1)
        add_both(text, match_pair(change->match), id);
    else if (id == COLUMN_CALLS || id == COLUMN_TOTAL)
        text_add(text, pair_figure_text(match_pair(change->match), AFTER, id).text);
}

void diff_add_verdict(struct text *text, const struct diff *diff, bool is_gated)
{
    size_t count = diff->regressions.count;
    if (count)
        text_format(text, "%s regression%s", COUNT(count), plural(count));
    else if (diff->doubts.count)
        text_add(text, "the gate cannot be judged");
    else
        text_add(text, is_gated ? "within the limits" : "old against new");
}

void diff_add_side(struct text *text, const struct diff *diff, enum side side)
{
    const struct report *report = diff->reports[side];
    static const char *const lives[] = {[LIFE_RUNNING] = ", still running",
                                        [LIFE_EXITED] = "",
                                        [LIFE_KILLED] = ", killed",
                                        [LIFE_ENDED] = ""};
    text_format(text, "%s, ", report->program ?: "no program");
    if (diff->sides[side].count > 1)
        text_format(text, "%zu runs, typically ", diff->sides[side].count);
    text_format(text, "%s calls in %s%s%s (%s%s)", COUNT(report->calls),
                report->end_is_guess ? "at least " : "", DURATION(report->elapsed_ns),
                lives[report->life], report->path, report->profiles > 1 ? " and others" : "");
    if (report->request.span) {
        text_add(text, ". ");
        span_describe(text, report);
    }
}

static struct figure run_value(const struct run_change *change, uint64_t value)
{
    return change->figure->unit == UNIT_NS ? figure_duration(value) : figure_bytes(value);
}

void diff_add_run_value(struct text *text, const struct run_change *change, enum side side)
{
    const struct spread *spread = &change->spreads[side];
    text_add(text, run_value(change, change->typical[side]).text);
    if (spread->count > 1)
        text_format(text, " (%s to %s)", run_value(change, spread->values[0]).text,
                    run_value(change, spread->values[spread->count - 1]).text);
}

void diff_add_run_growth(struct text *text, const struct run_change *change)
{
    text_format(text, "%s%s", growth_of(change->typical[BEFORE], change->typical[AFTER]).text,
                change->has_changed ? "" : ", within noise");
}

void diff_add_unchanged(struct text *text, const struct diff *diff)
{
    size_t changed = diff_changed_rows(diff), same = diff->changes.count - changed;
    bool is_all =
        !changed && !diff->doubts.count && !diff->regressions.count && !diff->excused.count;
    LIST_EACH (const struct run_change, change, &diff->run_changes)
        is_all &= !change->has_changed;
    bool is_single = diff->sides[BEFORE].count + diff->sides[AFTER].count == SIDES;
    bool has_counts = column_is_of(COLUMN_CALLS, diff->reports[AFTER]->request.kind);
    if (!same)
        return;
    text_format(text, "%s%s row%s with ", is_all ? "No change: " : "", COUNT(same), plural(same));
    bool is_heap = diff->reports[AFTER]->request.kind == ROWS_HEAP;
    if (is_heap &&
        (diff->reports[BEFORE]->holdings.is_sampled || diff->reports[AFTER]->holdings.is_sampled))
        text_add(text, "estimates within their error");
    else if (has_counts)
        text_add(text, is_single ? "the same counts" : "counts within their spread");
    if (diff->has_times && !is_heap)
        text_format(text, "%stimes within noise", has_counts ? ", and " : "");
}

void diff_add_regression(struct text *text, const struct regression *regression)
{
    const struct gate *gate = regression->gate;
    const struct run_change *run = regression->run;
    struct figure growth;
    if (run) {
        text_format(text, "the run: %s %s -> %s", gate_name(gate).text,
                    run_value(run, run->typical[BEFORE]).text,
                    run_value(run, run->typical[AFTER]).text);
        growth = growth_of(run->typical[BEFORE], run->typical[AFTER]);
    } else {
        pair_add_label(text, match_pair(regression->match), ", ");
        text_format(text, ": %s ", gate_name(gate).text);
        add_both(text, match_pair(regression->match), gate->id);
        growth = diff_growth(match_pair(regression->match), gate->id);
    }
    text_format(text, " (%s; the limit is %s)", growth.text, gate->limit);
}

void diff_add_excuse(struct text *text, const struct regression *excused)
{
    text_format(text,
                "%s is past its limit of %s, but noise may explain that; more runs would tell",
                gate_name(excused->gate).text, excused->gate->limit);
}
