/* The value of --fail-on. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_GATE_OPTION_H
#define CPROF_CLI_OUTPUT_COMPARE_GATE_OPTION_H

#include "common/query/compare/gate.h"

/* Adds the gates of a list such as "calls:+10%, p99:+2ms". False after printing an error. */
bool gates_parse(struct gates *gates, const char *list);

#endif
