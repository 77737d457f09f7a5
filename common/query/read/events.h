/* Streams a thread's timeline, and notes what its ring has overwritten. */
#ifndef CPROF_COMMON_QUERY_READ_EVENTS_H
#define CPROF_COMMON_QUERY_READ_EVENTS_H

#include "common/query/read/scan.h"

void events_add_lane(struct scan *scan, struct lane *lane);

#endif
