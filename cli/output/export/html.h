/* One HTML page: its style, its data as JSON, and the scripts that draw it. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_HTML_H
#define CPROF_CLI_OUTPUT_EXPORT_HTML_H

#include "cli/output/export/export.h"

/* False after printing an error. */
bool export_html(const struct export_job *job);

#endif
