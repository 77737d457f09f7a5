/* Folded stacks: frames joined by semicolons, a space, and an amount. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_FOLDED_H
#define CPROF_CLI_OUTPUT_EXPORT_FOLDED_H

#include "cli/output/export/export.h"

/* False after printing an error. */
bool export_folded(const struct export_job *job);

#endif
