#include "cli/output/csv.h"

#include <string.h>

#include "cli/output/emit.h"
#include "common/query/columns.h"

/* A spreadsheet would run a name that starts like a formula. A group such as @file is ours. */
static bool looks_like_formula(const char *text)
{
    if (*text != '@')
        return *text == '=' || *text == '+' || *text == '-';
    while (*++text >= 'a' && *text <= 'z')
        continue;
    return *text;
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

static void print_cell(struct text *out, struct emit_memory *memory, bool is_first, enum unit unit,
                       struct cell cell)
{
    static const struct emit_label labels[] = {[false] = {",", 1}, [true] = {"", 0}};
    if (cell.text && looks_like_formula(cell.text))
        text_add(out, labels[is_first].bytes);
    else if (emit_cell(out, memory, &labels[is_first], unit, cell, false))
        return;
    print_text(out, cell.text);
}

void csv_print(struct report *report, struct text *out)
{
    struct emit_memory memory = {0};
    struct column_list present = columns_present(report);
    for (size_t i = 0; i < present.count; i++)
        text_format(out, "%s%s", i ? "," : "", columns[present.ids[i]].name);
    text_add(out, "\n");
    TABLE_EACH (row, &report->table) {
        for (size_t i = 0; i < present.count; i++) {
            enum column_id id = present.ids[i];
            print_cell(out, &memory, !i, columns[id].unit, column_cell(report, row, id));
        }
        EMIT_LITERAL(out, "\n");
    }
}
