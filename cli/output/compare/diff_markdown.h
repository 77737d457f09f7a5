/* What changed between two runs, for a pull request. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_DIFF_MARKDOWN_H
#define CPROF_CLI_OUTPUT_COMPARE_DIFF_MARKDOWN_H

#include "common/query/compare/diff.h"

/* The verdict first, then what the table has. Whatever holds users' text is set as code, where it
 * cannot become a link, a mention or HTML. */
void diff_print_markdown(const struct diff *diff, size_t top, bool is_gated, struct text *out);

#endif
