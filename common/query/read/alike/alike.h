/* Sums a lane's like calls before they enter the report's tables. A compiler has thousands of
 * records of malloc, which are all alike to a report that does not ask for their sites. */
#ifndef CPROF_COMMON_QUERY_READ_ALIKE_ALIKE_H
#define CPROF_COMMON_QUERY_READ_ALIKE_ALIKE_H

#include "common/format/histogram.h"
#include "common/query/read/scan.h"

struct alike {
    struct call call;
    struct counts counts;
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

/* The sum that this call may be added to, in place of rows_add(); or NULL. */
struct alike *alike_find(struct scan *scan, const struct lane *lane, const struct call *call);

/* Call at the end of each lane. */
void alike_add_to_rows(struct scan *scan);

#endif
