/* A function that fails again and again with one error. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_ERROR_STORM_H
#define CPROF_COMMON_QUERY_FINDINGS_ERROR_STORM_H

#include "common/query/report.h"

void error_storm_find(struct report *report);

#endif
