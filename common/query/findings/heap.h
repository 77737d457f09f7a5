/* Findings about a run with CPROF_HEAP. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_HEAP_H
#define CPROF_COMMON_QUERY_FINDINGS_HEAP_H

#include "common/query/report.h"

/* A line whose live bytes kept growing, or that left much unfreed at the end. */
void heap_find_leak(struct report *report);

/* A line that holds most of a large peak. */
void heap_find_peak(struct report *report);

/* A line that frees a great many blocks straight after allocating them. */
void heap_find_churn(struct report *report);

#endif
