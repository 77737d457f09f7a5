/* A report as JSON, schema 1. docs/report.md lists the fields. */
#ifndef CPROF_CLI_OUTPUT_JSON_H
#define CPROF_CLI_OUTPUT_JSON_H

#include "cli/output/json_fields.h"

/* An object with everything but the rows. */
struct json_object *json_report_details(struct report *report);

/* `out` needs a drain, and room for 64 KB. */
void json_print(struct report *report, struct text *out);

#endif
