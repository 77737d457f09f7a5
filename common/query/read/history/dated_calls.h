/* Rows of calls, for a request that needs their history. */
#ifndef CPROF_COMMON_QUERY_READ_HISTORY_DATED_CALLS_H
#define CPROF_COMMON_QUERY_READ_HISTORY_DATED_CALLS_H

#include "common/query/read/history/pieces.h"

/* Adds the calls of a record or a variant, whose counts for the whole run are `whole`. */
void dated_calls_add(const struct pieces *pieces, const struct profile_record *record,
                     const struct call *call, const struct counts *whole);

/* Adds a call that is still open. */
void dated_calls_add_open(const struct pieces *pieces, const struct call *call,
                          const struct counts *whole);

/* For calls that `record` only stands for, and that all ended in one of the writer's seconds. */
void dated_calls_add_second(const struct pieces *pieces, uint32_t second,
                            const struct profile_record *record, const struct call *call,
                            const struct counts *whole);

#endif
