#include "common/query/answer/choice.h"

#include "common/query/answer/order.h"
#include "common/query/where.h"

bool choice_judges_rows(const struct row_choice *choice, const struct report *report)
{
    return choice->needs_subject || choice->sums_sites || report->request.filter;
}

static void add_to_site(struct report *report, const struct row *row)
{
    struct named_site_calls key = {row->key.function, row->key.site, 0};
    struct named_site_calls *sum = map_get(&report->named_site_calls, report->pool, &key,
                                           offsetof(struct named_site_calls, calls), sizeof key);
    sum->calls += row->counts.calls;
}

bool choice_admit(const struct row_choice *choice, struct report *report, const struct row *row)
{
    if ((!choice->is_compared && !where_keeps_row(report, row)) ||
        (choice->needs_subject && columns_lack_subject(report, row)))
        return false;
    if (choice->sums_sites && row->key.site)
        add_to_site(report, row);
    return true;
}

void choice_keep_first(const struct row_choice *choice, struct report *report, struct pool *scratch)
{
    struct list *rows = &report->table.rows.entries;
    if (choice->sort != COLUMN_IDS)
        order_rows(report, choice->sort, scratch);
    if (!choice->first || rows->count <= choice->first)
        return;
    report->table.omitted += rows->count - choice->first;
    rows->count = choice->first;
}
