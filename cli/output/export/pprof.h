/* pprof's gzipped protobuf: a sample for each row, with its dimensions as labels. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_PPROF_H
#define CPROF_CLI_OUTPUT_EXPORT_PPROF_H

#include "cli/output/export/export.h"

/* False after printing an error. */
bool export_pprof(const struct export_job *job);

#endif
