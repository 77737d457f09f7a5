/* What changed between two runs, for people. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_DIFF_TABLE_H
#define CPROF_CLI_OUTPUT_COMPARE_DIFF_TABLE_H

#include "common/query/compare/diff.h"

/* The first `top` rows that changed, the gaps of both runs, and the regressions. */
void diff_print_table(const struct diff *diff, size_t top, bool colour, struct text *out);

#endif
