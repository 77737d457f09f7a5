/* `cprof export --format html`. */
#ifndef CPROF_CLI_OUTPUT_PAGE_PROFILE_PAGE_H
#define CPROF_CLI_OUTPUT_PAGE_PROFILE_PAGE_H

#include "cli/output/export/export.h"

/* False after printing an error. */
bool profile_page_write(const struct export_job *job);

#endif
