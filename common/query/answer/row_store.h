/* Holds the rows of report.table in memory that grows with the answer.
 *
 * The first rows are whole, as in any table. Later ones are packed, unless they are often added to.
 * The rows of a thread or process that has been read are finished: they are judged by the choice at
 * once, and the memory of those that lose is used again. */
#ifndef CPROF_COMMON_QUERY_ANSWER_ROW_STORE_H
#define CPROF_COMMON_QUERY_ANSWER_ROW_STORE_H

#include "common/query/answer/choice.h"

/* About as many as a processor's cache holds. */
enum { ROW_STORE_WHOLE_ROWS = 1 << 14 };

/* Before anything is added to the report, whose pool must never run out. */
void row_store_attach(struct report *report, const struct row_choice *choice, size_t whole_rows);

/* After table_finish(): leaves the chosen rows in the table, in order. */
void row_store_choose(struct report *report);

#endif
