#include "cli/output/compare/diff_markdown.h"

#include <string.h>

#include "cli/output/compare/diff_words.h"
#include "cli/output/compare/pair_text.h"
#include "common/query/phrase.h"

/* Markdown has no escape inside code, and a table's cell ends at any |. So these two are written
 * as control characters are. */
static void add_code(struct text *out, const char *string)
{
    text_add(out, "`");
    while (*string) {
        size_t size = strcspn(string, "`|");
        text_escaped(out, string, size);
        string += size;
        if (*string)
            text_format(out, "\\x%02x", *string++);
    }
    text_add(out, "`");
}

static void add_item(struct text *out, const char *lead, const char *code)
{
    text_format(out, "- %s", lead);
    add_code(out, code);
    text_add(out, "\n");
}

static void print_verdict(const struct diff *diff, bool is_gated, struct text *out)
{
    size_t count = diff->regressions.count;
    text_add(out, "### cprof: ");
    diff_add_verdict(out, diff, is_gated);
    text_add(out, "\n\n");
    for (size_t i = 0; i < count && i < DIFF_SHOWN_REGRESSIONS; i++) {
        TEXT_LOCAL(line, 8192);
        diff_add_regression(&line, diff->regressions.items[i]);
        add_item(out, "", line.bytes);
    }
    if (count > DIFF_SHOWN_REGRESSIONS)
        text_format(out, "- and %s more\n", COUNT(count - DIFF_SHOWN_REGRESSIONS));
    LIST_EACH (const char, doubt, &diff->doubts)
        add_item(out, "", doubt);
    LIST_EACH (const struct regression, excused, &diff->excused) {
        text_add(out, "- ");
        diff_add_excuse(out, excused);
        text_add(out, "\n");
    }
    if (count || diff->doubts.count || diff->excused.count)
        text_add(out, "\n");
}

static void print_run_changes(const struct diff *diff, struct text *out)
{
    if (!diff->run_changes.count)
        return;
    text_add(out, "| the run | old | new | change |\n|---|--:|--:|---|\n");
    LIST_EACH (const struct run_change, change, &diff->run_changes) {
        text_format(out, "| %s | ", change->figure->name);
        for (enum side side = 0; side < SIDES; side++) {
            diff_add_run_value(out, change, side);
            text_add(out, " | ");
        }
        diff_add_run_growth(out, change);
        text_add(out, " |\n");
    }
    text_add(out, "\n");
}

static void print_row(const struct change *change, const enum column_id *shown, struct text *out)
{
    TEXT_LOCAL(name, 8192);
    pair_add_label(&name, match_pair(change->match), ", ");
    text_add(out, "| ");
    add_code(out, name.bytes);
    for (const enum column_id *id = shown; *id != COLUMN_IDS; id++) {
        TEXT_LOCAL(values, 80);
        diff_add_values(&values, change, *id);
        text_add(out, " | ");
        /* Two of the ~ that mark estimates would strike out what lies between them. */
        for (const char *at = values.bytes; *at; at++)
            text_format(out, "%s%c", *at == '~' ? "\\" : "", *at);
        if (change->figures >> *id & 1)
            text_format(out, " (%s)", diff_growth(match_pair(change->match), *id).text);
    }
    text_add(out, " |\n");
}

static void print_rows(const struct diff *diff, size_t top, struct text *out)
{
    const enum column_id *shown = diff_shown_figures(diff);
    size_t changed = diff_changed_rows(diff);
    if (!changed)
        return;
    text_format(out, "| %s |", pair_label_title(diff->reports[AFTER]));
    for (const enum column_id *id = shown; *id != COLUMN_IDS; id++)
        text_format(out, " %s |", columns[*id].title);
    text_add(out, "\n|---|");
    for (const enum column_id *id = shown; *id != COLUMN_IDS; id++)
        text_add(out, "--:|");
    text_add(out, "\n");
    for (size_t i = 0; i < changed && i < top; i++)
        print_row(diff->changes.items[i], shown, out);
    text_add(out, "\n");
    if (changed > top)
        text_format(out, "%s more changed.\n\n", COUNT(changed - top));
}

static void print_side(const struct diff *diff, enum side side, struct text *out)
{
    TEXT_LOCAL(title, 8192);
    diff_add_side(&title, diff, side);
    add_item(out, side == BEFORE ? "old: " : "new: ", title.bytes);
    const struct list *gaps = &diff->reports[side]->gaps.entries;
    for (size_t i = 0; i < gaps->count && i < DIFF_SHOWN_GAPS; i++) {
        TEXT_LOCAL(line, 2048);
        phrase_gap(&line, gaps->items[i]);
        text_add(out, "  ");
        add_item(out, "gap: ", line.bytes);
    }
    if (gaps->count > DIFF_SHOWN_GAPS)
        text_format(out, "  - %zu more gaps\n", gaps->count - DIFF_SHOWN_GAPS);
}

void diff_print_markdown(const struct diff *diff, size_t top, bool is_gated, struct text *out)
{
    print_verdict(diff, is_gated, out);
    print_run_changes(diff, out);
    print_rows(diff, top, out);
    TEXT_LOCAL(same, 160);
    diff_add_unchanged(&same, diff);
    if (same.size)
        text_format(out, "%s.\n\n", same.bytes);
    print_side(diff, BEFORE, out);
    print_side(diff, AFTER, out);
}
