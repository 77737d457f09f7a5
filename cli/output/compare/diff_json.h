/* What changed between two runs, for programs. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_DIFF_JSON_H
#define CPROF_CLI_OUTPUT_COMPARE_DIFF_JSON_H

#include "common/query/compare/diff.h"

void diff_print_json(const struct diff *diff, struct text *out);

#endif
