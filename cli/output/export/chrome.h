/* Chrome's trace JSON. What like events share is serialised once, and only times are filled in. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_CHROME_H
#define CPROF_CLI_OUTPUT_EXPORT_CHROME_H

#include "cli/output/export/export.h"

/* False after printing an error. */
bool export_chrome(const struct export_job *job);

#endif
