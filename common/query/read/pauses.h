/* How much of a thread's life, and of a run, passed with recording paused. */
#ifndef CPROF_COMMON_QUERY_READ_PAUSES_H
#define CPROF_COMMON_QUERY_READ_PAUSES_H

#include "common/query/read/scan.h"

/* A lane's time in pauses and outside calls. */
uint64_t pauses_of_lane(struct scan *scan, const struct lane *lane, bool ended);

/* Sets the report's paused time. */
void pauses_add_profile(struct scan *scan);

#endif
