/* The page's tables. Each is a title, columns of (title, type), the column to sort by, and rows. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_HTML_TABLES_H
#define CPROF_CLI_OUTPUT_EXPORT_HTML_TABLES_H

#include "cli/output/export/export.h"

/* Writes one value; false after printing an error. `summary` has the threads and the slowest calls.
 */
bool html_write_tables(const struct export_job *job, struct report *summary);

#endif
