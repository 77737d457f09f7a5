/* Works out which entries, launches and fates belong to one process. They name it by pid, so they
 * are replayed in the order in which they were written, and each goes to the process that had its
 * pid at that point. This costs the traced program nothing across an exec. */
#ifndef CPROF_COMMON_QUERY_READ_LINEAGE_H
#define CPROF_COMMON_QUERY_READ_LINEAGE_H

#include "common/query/read/scan.h"

/* Gives each of the processes, which are oldest first, its lineage. */
void lineage_trace(struct scan *scan);

#endif
