/* Works out which entries, launches and fates belong to one process. They name it by pid, so they
 * are replayed in the order in which they were written, and each goes to the process that had its
 * pid at that point. This costs the traced program nothing across an exec. */
#ifndef CPROF_COMMON_QUERY_READ_LINEAGE_H
#define CPROF_COMMON_QUERY_READ_LINEAGE_H

#include "common/query/read/scan.h"

/* Gives each of the processes, which are oldest first, its lineage. */
void lineage_trace(struct scan *scan);

/* Follows processes between a profile and its annexes, once all are traced, and marks the first. */
void lineage_join_parts(struct scan *scan);

/* The part that has the run's first process: the profile itself, or one of its annexes. */
struct scan *lineage_first_part(struct scan *scan);

#endif
