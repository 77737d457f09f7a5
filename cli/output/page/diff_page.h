/* `cprof diff --format html`. */
#ifndef CPROF_CLI_OUTPUT_PAGE_DIFF_PAGE_H
#define CPROF_CLI_OUTPUT_PAGE_DIFF_PAGE_H

#include <stdio.h>

#include "common/query/compare/diff.h"

/* What to split the rows by for the flame graph. */
unsigned diff_page_dimensions(enum row_kind kind);

/* Whether the page also draws CPU time, beside the calls that the request compares. */
bool diff_page_adds_cpu(const struct report_request *request);

/* `stacks` compares the same runs by those dimensions, and `cpu` their CPU time; it may be NULL. */
void diff_page_write(const struct diff *diff, const struct diff *stacks, const struct diff *cpu,
                     bool is_gated, FILE *out);

#endif
