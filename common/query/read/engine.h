/* Takes each profile through the modules of this folder, and puts the whole in order. */
#ifndef CPROF_COMMON_QUERY_READ_ENGINE_H
#define CPROF_COMMON_QUERY_READ_ENGINE_H

#include "common/query/report.h"
#include "common/store/reader.h"

/* Adds a profile to a report that report_start() began. Nothing that the reader's pool holds is
 * needed afterwards. */
void engine_add(struct report *report, struct reader *reader, const char *path);

/* Sorts, names and draws the findings. */
void engine_finish(struct report *report);

#endif
