/* Finds what held up a thread which was otherwise getting on, for report.stalls. */
#ifndef CPROF_COMMON_QUERY_READ_HISTORY_STALLS_H
#define CPROF_COMMON_QUERY_READ_HISTORY_STALLS_H

#include "common/query/read/scan.h"

/* After the lane's calls have been added. */
void stalls_add_lane(struct scan *scan, struct lane *lane);

#endif
