/* Prometheus's text format, for node_exporter's text file collector. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_PROMETHEUS_H
#define CPROF_CLI_OUTPUT_EXPORT_PROMETHEUS_H

#include "cli/output/export/export.h"

/* Each of the job's dimensions gives labels. False after printing an error. */
bool export_prometheus(const struct export_job *job);

#endif
