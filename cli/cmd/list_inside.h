/* cprof list --inside: the functions that --inside could choose, and why some would be left alone.
 */
#ifndef CPROF_CLI_CMD_LIST_INSIDE_H
#define CPROF_CLI_CMD_LIST_INSIDE_H

#include "cli/model/linkage.h"
#include "common/settings/pattern.h"

/* Lists what the patterns choose in the program and its libraries; with none, all of the program's
 * own. Returns the exit status. */
int list_inside(const struct linkage *linkage, const struct pattern *patterns, size_t count);

/* The name of the first module in which a pattern would choose a function, or NULL. */
const char *list_inside_holder(const struct linkage *linkage, struct pattern pattern);

#endif
