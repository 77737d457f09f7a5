/* The parts of a report's JSON that are built as objects, which the caller then owns. The rows are
 * too many for that, and cli/output/json.c writes them as text. */
#ifndef CPROF_CLI_OUTPUT_JSON_DETAILS_H
#define CPROF_CLI_OUTPUT_JSON_DETAILS_H

#include "cli/output/json_fields.h"

/* Everything but the rows. */
struct json_object *json_report_details(struct report *report);

/* The values of a row's "stack", "frames" and "path". */
struct json_object *json_stack_array(struct names *names, const struct stack *stack);
struct json_object *json_frames_array(struct names *names, const struct stack *stack);
struct json_object *json_path_array(const struct path *path);

#endif
