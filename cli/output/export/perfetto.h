/* Perfetto's protobuf trace: one sequence of track events, with interned strings. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_PERFETTO_H
#define CPROF_CLI_OUTPUT_EXPORT_PERFETTO_H

#include "cli/output/export/export.h"

/* False after printing an error. */
bool export_perfetto(const struct export_job *job);

#endif
