/* A report as JSON, schema 1. docs/report.md lists the fields. */
#ifndef CPROF_CLI_OUTPUT_JSON_H
#define CPROF_CLI_OUTPUT_JSON_H

#include <json-c/json.h>

#include "common/query/report.h"

/* Any bytes as a valid string, where those that are not UTF-8 become \xNN. NULL gives null. */
struct json_object *json_text(const char *bytes);

/* An object with everything but the rows. */
struct json_object *json_report_details(struct report *report);

/* Writes rows one at a time, so that memory holds only one as JSON. */
void json_print(struct report *report, struct text *out);

#endif
