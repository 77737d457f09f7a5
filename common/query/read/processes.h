/* Walks the lists of processes, threads and records once, so that later passes need not trust them.
 */
#ifndef CPROF_COMMON_QUERY_READ_PROCESSES_H
#define CPROF_COMMON_QUERY_READ_PROCESSES_H

#include "common/query/read/scan.h"

/* For a profile and its annexes. Also settles how long each process lived. */
void processes_find(struct scan *scan);

#endif
