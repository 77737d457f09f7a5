/* A report as JSON, schema 1. docs/report.md lists the fields. */
#ifndef CPROF_CLI_OUTPUT_JSON_H
#define CPROF_CLI_OUTPUT_JSON_H

#include "cli/output/json_fields.h"

/* `out` needs a drain, and room for 64 KB. */
void json_print(struct report *report, struct text *out);

#endif
