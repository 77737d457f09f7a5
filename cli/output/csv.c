#include "cli/output/csv.h"

#include <string.h>

#include "common/query/columns.h"

/* A spreadsheet would run a name that starts like a formula. A group such as @file is ours. */
static bool looks_like_formula(const char *text)
{
    return text[0] && strchr("=+-@", text[0]) &&
           (text[0] != '@' || text[1 + strspn(text + 1, "abcdefghijklmnopqrstuvwxyz")]);
}

static void print_text(struct text *out, const char *text)
{
    const char *quote = strpbrk(text, "\",") ? "\"" : "";
    text_format(out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    for (size_t plain; plain = strcspn(text, "\""), text_escaped(out, text, plain), text[plain];) {
        text_add(out, "\"\"");
        text += plain + 1;
    }
    text_add(out, quote);
}

static void print_cell(struct text *out, enum unit unit, struct cell cell)
{
    if (cell.text)
        print_text(out, cell.text);
    else if (unit == UNIT_FLAG)
        text_add(out, cell.number ? "true" : "false");
    else if (!cell.is_null)
        text_format(out, "%lu", cell.number);
}

/* The titles, when `row` is NULL. */
static void print_row(struct report *report, const struct row *row, struct text *out)
{
    const char *separator = "";
    for (enum column_id id = 0; id < COLUMN_IDS; id++) {
        if (!column_is_present(report, id))
            continue;
        text_add(out, separator);
        separator = ",";
        if (row)
            print_cell(out, columns[id].unit, column_cell(report, row, id));
        else
            text_add(out, columns[id].name);
    }
    text_add(out, "\n");
}

void csv_print(struct report *report, struct text *out)
{
    print_row(report, NULL, out);
    LIST_EACH (const struct row, row, &report->table.rows.entries)
        print_row(report, row, out);
}
