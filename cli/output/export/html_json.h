/* The HTML page's data, as JSON. page/ holds the scripts that read it. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_HTML_JSON_H
#define CPROF_CLI_OUTPUT_EXPORT_HTML_JSON_H

#include <stdio.h>

#include "cli/output/json.h"

/* Writes and frees a value, such that it cannot end the script element that holds it. */
void html_write_json(FILE *out, struct json_object *value);

/* An array of the arguments, which it takes over. NULL is null. */
#define HTML_ARRAY(...)                                                                            \
    html_array((struct json_object *[]){__VA_ARGS__},                                              \
               sizeof((struct json_object *[]){__VA_ARGS__}) / sizeof(struct json_object *))
struct json_object *html_array(struct json_object **items, size_t count);

#endif
