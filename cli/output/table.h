/* A report's rows for a terminal. */
#ifndef CPROF_CLI_OUTPUT_TABLE_H
#define CPROF_CLI_OUTPUT_TABLE_H

#include "common/query/columns.h"
#include "common/screen/style.h"

/* Prints the rows in their order, indented if they are by path, then the gaps. style->top
 * is how many were asked for, or 0. */
void table_print(struct report *report, const struct summary_style *style, enum column_id sort,
                 struct text *out);

#endif
