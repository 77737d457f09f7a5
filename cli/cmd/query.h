/* What the commands that read profiles share. A parser returns false after printing an error. */
#ifndef CPROF_CLI_CMD_QUERY_H
#define CPROF_CLI_CMD_QUERY_H

#include "cli/model/model.h"

/* Adds a value of --only to those before it. */
bool query_parse_only(const char *value, struct report_request *request);

bool query_parse_top(const char *value, uint64_t *top);

/* For a command that loads more than once: settles which profile is the newest, if no paths are
 * given, and creates the symbols, which the caller destroys. False after printing an error. */
bool query_fix_source(struct model_request *request, int path_count, char **paths);

/* The one text that drains into stdout. */
struct text *query_stdout(void);
void query_flush(struct text *out);

/* On stderr, for an output that has no place for them. */
void query_mention_gaps(const struct report *report);

#endif
