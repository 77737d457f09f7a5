/* The few things worth saying first. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_FINDINGS_H
#define CPROF_COMMON_QUERY_FINDINGS_FINDINGS_H

#include "common/query/report.h"

/* Applies every rule to a finished report with WANT_OVERVIEW, and keeps the weightiest findings. */
void findings_draw(struct report *report);

#endif
