/* What a thread was doing while it made no traced call. */
#ifndef CPROF_COMMON_QUERY_READ_HISTORY_SILENCES_H
#define CPROF_COMMON_QUERY_READ_HISTORY_SILENCES_H

#include "common/query/code_frame.h"
#include "common/query/read/scan.h"

/* The code that the lane ran most above its usual rate in that period, or NULL if CPU samples do
 * not explain it. */
const struct code_frame *silences_find_code(struct scan *scan, const struct lane *lane,
                                            struct period silence);

#endif
