/* The values of --where. */
#ifndef CPROF_CLI_OUTPUT_WHERE_OPTION_H
#define CPROF_CLI_OUTPUT_WHERE_OPTION_H

#include "common/query/report.h"

/* Adds KEY=GLOB, KEY!=GLOB or a comparison such as KEY>=10ms to the conditions before it. `value`
 * is cut into pieces, and must outlast the request. False after printing an error. */
bool where_parse(char *value, struct report_request *request);

/* For a question without an answer: what each plain word among the globs may have meant. */
void where_print_hints(const struct report *report, struct text *out);

#endif
