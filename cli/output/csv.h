/* A report's rows as CSV (RFC 4180, with plain newlines). */
#ifndef CPROF_CLI_OUTPUT_CSV_H
#define CPROF_CLI_OUTPUT_CSV_H

#include "common/query/report.h"

void csv_print(struct report *report, struct text *out);

#endif
