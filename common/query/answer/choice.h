/* Which of a report's finished rows are its answer. */
#ifndef CPROF_COMMON_QUERY_ANSWER_CHOICE_H
#define CPROF_COMMON_QUERY_ANSWER_CHOICE_H

#include "common/query/columns.h"

struct row_choice {
    enum column_id sort; /* COLUMN_IDS leaves the rows as they came */
    size_t first;        /* if not 0, the rows after so many are only counted, in table.omitted */
    bool needs_subject;  /* rows for which columns_lack_subject() holds are dropped */
    bool sums_sites;     /* for report.named_site_calls */
    /* Leaves --where's conditions on figures to pairs_match(). A row that was dropped from one side
     * would pass for new or gone. */
    bool is_compared;
    /* Keys with VARIES_BY_RUN stay empty, and so tell no rows apart; but `source` stays, as a
     * difference shows it. */
    bool is_across_runs;
};

/* Whether choice_admit() has anything to do. */
bool choice_judges_rows(const struct row_choice *choice, const struct report *report);

/* Whether a row meets the choice and the request's conditions. Ask once for each row. */
bool choice_admit(const struct row_choice *choice, struct report *report, const struct row *row);

/* Sorts the admitted rows, and keeps the first. `scratch` is as for order_rows(). */
void choice_keep_first(const struct row_choice *choice, struct report *report,
                       struct pool *scratch);

#endif
