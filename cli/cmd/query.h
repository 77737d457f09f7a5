/* What the commands that read profiles share. A parser returns false after printing an error. */
#ifndef CPROF_CLI_CMD_QUERY_H
#define CPROF_CLI_CMD_QUERY_H

#include "cli/model/model.h"
#include "cli/output/time/span_option.h"

/* The options that choose and group calls. They come first in each command's list. */
enum {
    OPTION_CPU,
    OPTION_HEAP,
    OPTION_BY,
    OPTION_PER,
    OPTION_WHERE,
    OPTION_ONLY,
    OPTION_SKIP,
    QUERY_OPTIONS
};

/* clang-format off */
#define QUERY_OPTION_LIST                                                                          \
    [OPTION_CPU] = {"cpu", 0, NULL, "rows of CPU time by function, instead of calls"},             \
    [OPTION_HEAP] = {"heap", 0, NULL, "rows of memory by the line that allocated it"},             \
    [OPTION_BY] = {"by", 'b', "DIM,...", "split each function's row by these dimensions"},         \
    [OPTION_PER] = {"per", 0, "DIM,...", "one row for each of these, all functions together"},     \
    [OPTION_WHERE] = {"where", 'w', "KEY=GLOB", "keep the calls that match; also != and >10ms"},   \
    [OPTION_ONLY] = {"only", 0, "PATTERNS", "keep the functions that match"},                      \
    [OPTION_SKIP] = {"skip", 0, "PATTERNS", "leave out the functions that match"}
/* clang-format on */

/* Those for a part of the run, which follow them in the commands that have them. */
enum { OPTION_SINCE = QUERY_OPTIONS, OPTION_UNTIL, SPAN_OPTIONS };

/* clang-format off */
#define SPAN_OPTION_LIST                                                                           \
    [OPTION_SINCE] = {"since", 0, "TIME", "from 14:02, 90s into the run, or -10min from its end"}, \
    [OPTION_UNTIL] = {"until", 0, "TIME", "up to such a time"}
/* clang-format on */

/* Adds the value of one of them to those before it. */
bool query_take_option(int option, char *value, struct report_request *request);

/* Once all options are taken: whether the rows that they ask for have the history that they need.
 */
bool query_check_history(const struct report_request *request);

/* False, after saying so, if --since and --until leave nothing of the run. */
bool query_check_span(const struct report *report);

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
