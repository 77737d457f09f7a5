/* Lists lead from the youngest object to the oldest, so cutting off a profile's end loses their
 * heads. The records that remain can still be told by their shape. */
#ifndef CPROF_COMMON_QUERY_READ_SALVAGE_H
#define CPROF_COMMON_QUERY_READ_SALVAGE_H

#include "common/query/read/scan.h"

/* Lists the records of a damaged profile that no list leads to any more. */
void salvage_records(struct scan *scan, struct list *records);

#endif
