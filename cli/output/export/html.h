/* The parts of the HTML page's data. page/ holds the scripts that read it. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_HTML_H
#define CPROF_CLI_OUTPUT_EXPORT_HTML_H

#include "cli/output/export/export.h"
#include "cli/output/json.h"

/* Writes and frees a value, such that it cannot end the script element that holds it. */
void html_write_json(FILE *out, struct json_object *value);

/* An array of the arguments, which it takes over. NULL is null. */
#define HTML_ARRAY(...)                                                                            \
    html_array((struct json_object *[]){__VA_ARGS__},                                              \
               sizeof((struct json_object *[]){__VA_ARGS__}) / sizeof(struct json_object *))
struct json_object *html_array(struct json_object **items, size_t count);

/* Each writes one value, and returns false after printing an error. `summary` has the threads and
 * the slowest calls. */
bool html_write_tables(const struct export_job *job, struct report *summary);
bool html_write_timeline(const struct export_job *job);

#endif
