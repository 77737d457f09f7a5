/* Reads the counts out of records and hands them to the report's tables. */
#ifndef CPROF_COMMON_QUERY_READ_CALLS_H
#define CPROF_COMMON_QUERY_READ_CALLS_H

#include "common/query/read/scan.h"

void calls_add_lane(struct scan *scan, struct lane *lane);

/* The calls that no record could take. */
void calls_add_spills(struct scan *scan);

#endif
