/* Many reads or writes of a few bytes each. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_SMALL_IO_H
#define CPROF_COMMON_QUERY_FINDINGS_SMALL_IO_H

#include "common/query/report.h"

void small_io_find(struct report *report);

#endif
