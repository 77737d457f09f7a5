/* Threads that spend most of their working time allocating. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_ALLOCATOR_H
#define CPROF_COMMON_QUERY_FINDINGS_ALLOCATOR_H

#include "common/query/report.h"

void allocator_find(struct report *report);

#endif
