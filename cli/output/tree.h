/* The call tree: rows by path, each followed by those made inside it. */
#ifndef CPROF_CLI_OUTPUT_TREE_H
#define CPROF_CLI_OUTPUT_TREE_H

#include "common/query/report.h"

/* Reorders the rows of a report with BY_PATH, depth first. Siblings keep their order, and only the
 * first `top` of them stay if that is not 0, each with as many of its rows. Ranks, processes and
 * threads, where the rows tell them apart, each get a tree of their own. */
void tree_arrange(struct report *report, size_t top);

#endif
