/* The order of a report's rows. */
#ifndef CPROF_COMMON_QUERY_ANSWER_ORDER_H
#define CPROF_COMMON_QUERY_ANSWER_ORDER_H

#include "common/query/columns.h"

/* Figures go from the largest, keys from the smallest, and null comes last. Ties go by total time,
 * then by calls, and then stay as they are. Nothing that it takes from `scratch` is kept. */
void order_rows(struct report *report, enum column_id id, struct pool *scratch);

#endif
