/* A first screen names only a lock that was waited for or refused. A program may have thousands of
 * others, whose calls can be summed with no row for each. */
#ifndef CPROF_COMMON_QUERY_READ_ALIKE_QUIET_LOCKS_H
#define CPROF_COMMON_QUERY_READ_ALIKE_QUIET_LOCKS_H

#include "common/query/read/scan.h"

/* Whether no call on this lock, anywhere in the report, has contended, failed or not returned. */
bool quiet_locks_include(struct scan *scan, profile_ref lock);

#endif
