/* A table's shortcut to the rows that it met lately. A key is long, and most of it is zero in any
 * one table, so this hashes and compares only the words that the table's dimensions fill. */
#ifndef CPROF_COMMON_QUERY_RECENT_ROWS_H
#define CPROF_COMMON_QUERY_RECENT_ROWS_H

#include "common/query/dimensions.h"

struct recent_rows;

/* NULL without memory. */
struct recent_rows *recent_rows_create(struct pool *pool, unsigned by);

/* The place for the row of a key, which may be finer than the table. It holds that row's key, which
 * is the start of the row, or NULL for the caller to fill in. */
struct row_key **recent_rows_place(struct recent_rows *recent, const struct row_key *key);

#endif
