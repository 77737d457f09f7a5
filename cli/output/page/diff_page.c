#include "cli/output/page/diff_page.h"

#include "cli/output/compare/diff_words.h"
#include "cli/output/compare/pair_text.h"
#include "cli/output/page/fact_frames.h"
#include "cli/output/page/fact_keys.h"
#include "cli/output/page/summary.h"

/* The largest changes come first. */
enum { MOST_ROWS = 2000 };

/* Between the frames of a key that is a stack or a path, which start with the innermost. */
#define FRAME_DIVIDER " < "

unsigned diff_page_dimensions(enum row_kind kind)
{
    /* Every sampled caller has a row by path, and so a verdict on its total. */
    return kind == ROWS_CPU ? BY_PATH : BY_PATH | BY_SITE | BY_STACK;
}

/* Patterns and conditions that were meant for calls would match nothing of the code. */
bool diff_page_adds_cpu(const struct report_request *request)
{
    return request->kind == ROWS_CALLS && !request->only && !request->filter;
}

static void put_verdict(struct json_object *object, const struct diff *diff, bool is_gated)
{
    TEXT_LOCAL(verdict, 128);
    diff_add_verdict(&verdict, diff, is_gated);
    put_text(object, "verdict", verdict.bytes);
    struct json_object *notes = put_array(object, "notes");
    for (size_t i = 0; i < diff->regressions.count && i < DIFF_SHOWN_REGRESSIONS; i++) {
        TEXT_LOCAL(line, 8192);
        diff_add_regression(&line, diff->regressions.items[i]);
        push_text(notes, line.bytes);
    }
    LIST_EACH (const char, doubt, &diff->doubts)
        push_text(notes, doubt);
    LIST_EACH (const struct regression, excused, &diff->excused) {
        TEXT_LOCAL(line, 512);
        diff_add_excuse(&line, excused);
        push_text(notes, line.bytes);
    }
}

static void put_sides(struct json_object *object, const struct diff *diff)
{
    for (enum side side = 0; side < SIDES; side++) {
        TEXT_LOCAL(title, 8192);
        diff_add_side(&title, diff, side);
        struct json_object *entry = put_object(object, side_name(side));
        put_text(entry, "title", title.bytes);
        summary_push_gaps(put_array(entry, "gaps"), diff->reports[side]);
    }
    struct json_object *figures = put_array(object, "run");
    LIST_EACH (const struct run_change, change, &diff->run_changes) {
        struct json_object *entry = push_object(figures);
        put_text(entry, "name", change->figure->name);
        for (enum side side = 0; side < SIDES; side++) {
            TEXT_LOCAL(value, 128);
            diff_add_run_value(&value, change, side);
            put_text(entry, side_name(side), value.bytes);
        }
        TEXT_LOCAL(growth, 128);
        diff_add_run_growth(&growth, change);
        put_text(entry, "growth", growth.bytes);
    }
}

/* 1 if the figure grew by more than noise, -1 if it shrank, else 0. */
static int direction_of(const struct change *change, enum column_id id)
{
    if (!(change->figures >> id & 1))
        return 0;
    return pair_figure(match_pair(change->match), AFTER, id) >
                   pair_figure(match_pair(change->match), BEFORE, id)
               ? 1
               : -1;
}

static void put_row(struct json_object *row, const struct change *change,
                    const enum column_id *shown)
{
    TEXT_LOCAL(keys, 8192);
    pair_add_keys(&keys, match_pair(change->match), ", ");
    put_text(row, "name", match_pair(change->match)->keys[COLUMN_NAME]);
    put_text(row, "keys", keys.bytes);
    struct json_object *cells = put_array(row, "cells");
    for (const enum column_id *id = shown; *id != COLUMN_IDS; id++) {
        TEXT_LOCAL(values, 80);
        diff_add_values(&values, change, *id);
        struct json_object *cell = push_object(cells);
        put_text(cell, "values", values.bytes);
        put_text(cell, "growth", diff_growth(match_pair(change->match), *id).text);
        put(cell, "direction", json_object_new_int(direction_of(change, *id)));
    }
}

static void put_rows(struct json_object *object, const struct diff *diff)
{
    const enum column_id *shown = diff_shown_figures(diff);
    struct json_object *titles = put_array(object, "columns"), *rows = put_array(object, "rows");
    for (const enum column_id *id = shown; *id != COLUMN_IDS; id++) {
        struct json_object *column = push_object(titles);
        put_text(column, "title", columns[*id].title);
        put_text(column, "unit", fact_unit_name(columns[*id].unit));
    }
    size_t changed = diff_changed_rows(diff);
    for (size_t i = 0; i < changed && i < MOST_ROWS; i++)
        put_row(push_object(rows), diff->changes.items[i], shown);
    put_number(object, "changed", changed);
    TEXT_LOCAL(same, 160);
    diff_add_unchanged(&same, diff);
    put_text(object, "unchanged", same.bytes);
}

static uint64_t amount_of(const struct pair *pair, enum side side, enum column_id id)
{
    uint64_t amount = pair_figure(pair, side, id);
    return id == COLUMN_BYTES ? excess_of(amount, pair->rows[side].counts.nested_bytes) : amount;
}

static void put_amounts(struct document *document, struct json_object *object,
                        const struct list *changes, enum column_id id)
{
    for (enum side side = 0; side < SIDES; side++)
        PUT_LIST(document, object, side_name(side), const struct change, change, changes,
                 amount_of(match_pair(change->match), side, id));
    PUT_LIST(document, object, "changed", const struct change, change, changes,
             change->figures >> id & 1);
}

static struct branch *add_frames(struct branches *tree, struct branch *parent, const char *text)
{
    if (!text)
        return parent;
    struct names *names = &tree->report->names;
    const char *divider = strstr(text, FRAME_DIVIDER);
    if (!divider)
        return branches_frame(tree, parent, names_string(names, text));
    parent = add_frames(tree, parent, divider + strlen(FRAME_DIVIDER));
    return branches_frame(tree, parent, names_text(names, text, (size_t)(divider - text)));
}

/* A pair has its keys only as texts, which are alike in all runs. */
static struct branch *add_pair(struct branches *tree, const struct pair *pair)
{
    const char *const *keys = pair->keys, *divider = strstr(keys[COLUMN_PATH], FRAME_DIVIDER);
    const char *scopes = divider ? divider + strlen(FRAME_DIVIDER) : NULL;
    struct branch *branch = add_frames(tree, &tree->root, keys[COLUMN_STACK] ?: scopes);
    if (!keys[COLUMN_STACK] && keys[COLUMN_SITE] != branch->name)
        branch = branches_frame(tree, branch, keys[COLUMN_SITE]);
    return branches_frame(tree, branch, keys[COLUMN_NAME]);
}

static void put_stacks(struct document *document, struct json_object *object,
                       const struct diff *stacks)
{
    struct report *report = stacks->sides[AFTER].reports[0];
    const struct list *changes = &stacks->changes;
    struct branches tree = {.report = report};
    struct list leaves = {0};
    LIST_EACH (const struct change, change, changes)
        list_add(&leaves, report->pool, add_pair(&tree, match_pair(change->match)));
    frames_put(document, object, &tree, &leaves);
    bool has_totals = report->request.kind == ROWS_CPU;
    PUT_LIST(document, object, "totalChanged", const struct change, change, changes,
             has_totals &&direction_of(change, COLUMN_TOTAL));
    struct json_object *measures = put_array(object, "measures");
    for (const struct flame_width *width = flame_widths; width->name; width++) {
        if (width->kind == report->request.kind)
            put_amounts(document, flame_width_push(measures, width), changes, width->column);
    }
}

static uint64_t working_ns(const struct diff *diff, enum side side)
{
    uint64_t sum_ns = 0;
    LIST_EACH (const struct change, change, &diff->changes) {
        const struct function *function = match_pair(change->match)->function;
        if (!(function->flags & OP_IDLE) && !function_is_annotation(function))
            sum_ns += pair_figure(match_pair(change->match), side, COLUMN_SELF);
    }
    return sum_ns;
}

/* Whether CPU time grew, and the calls explain less than half of that. */
static bool has_cpu_grown_outside_calls(const struct diff *stacks)
{
    uint64_t in_calls_ns = excess_of(working_ns(stacks, AFTER), working_ns(stacks, BEFORE));
    LIST_EACH (const struct run_change, change, &stacks->run_changes) {
        if (!strcmp(change->figure->name, "cpu") && change->least_after > 0)
            return in_calls_ns < (change->typical[AFTER] - change->typical[BEFORE]) / 2;
    }
    return false;
}

static void put_graphs(struct document *document, struct json_object *object,
                       const struct diff *stacks, const struct diff *cpu)
{
    struct json_object *graphs = put_array(object, "graphs");
    bool leads_with_cpu = cpu && has_cpu_grown_outside_calls(stacks);
    put_text(object, "width", !leads_with_cpu ? "" : stacks->has_times ? "time" : "calls");
    put_stacks(document, push_object(graphs), leads_with_cpu ? cpu : stacks);
    if (cpu)
        put_stacks(document, push_object(graphs), leads_with_cpu ? stacks : cpu);
}

void diff_page_write(const struct diff *diff, const struct diff *stacks, const struct diff *cpu,
                     bool is_gated, FILE *out)
{
    struct document document;
    document_start(&document);
    struct json_object *object = put_object(document.data, "diff");
    put_text(object, "program", diff->reports[AFTER]->program ?: "no program");
    put_verdict(object, diff, is_gated);
    put_sides(object, diff);
    put_rows(object, diff);
    put_graphs(&document, object, stacks, cpu);
    document_write(&document, out);
    document_free(&document);
}
