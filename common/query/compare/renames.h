/* Programs and libraries that have another name in one run than in another: app-1.0 and app-1.1. */
#ifndef CPROF_COMMON_QUERY_COMPARE_RENAMES_H
#define CPROF_COMMON_QUERY_COMPARE_RENAMES_H

#include "common/query/report.h"

/* Lists what `run` calls otherwise than `model` does. Only names that the other run lacks are
 * paired: the two commands' own, those with one build id, and those that differ in a version. */
struct list renames_find(struct report *run, struct report *model);

/* A key's text with those names, wherever one is a whole word of it, as the model has them. */
const char *renames_apply(const struct list *renames, struct names *names, const char *text);

#endif
