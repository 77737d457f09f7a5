/* --since and --until, as people type them. */
#ifndef CPROF_CLI_OUTPUT_TIME_SPAN_OPTION_H
#define CPROF_CLI_OUTPUT_TIME_SPAN_OPTION_H

#include <time.h>

#include "common/query/report.h"

struct moment {
    enum { MOMENT_UNSET, MOMENT_FROM_START, MOMENT_FROM_END, MOMENT_OF_DAY, MOMENT_DATE } kind;
    uint64_t ns;     /* a length of time, or a date since 1970 */
    struct tm clock; /* with MOMENT_OF_DAY */
    bool is_utc;
};

/* Zero is the whole run. */
struct span_option {
    struct span_choice choice;
    struct moment since, until;
};

/* Sets one end, and makes the request ask for the span. False after printing an error. */
bool span_option_parse(struct span_option *option, bool is_until, const char *value,
                       struct report_request *request);

/* Makes the request ask for the span as it stands, and so for the history. */
void span_option_apply(struct span_option *option, struct report_request *request);

/* "14:02:00 to 14:05:00 (90s to 270s of the run)", or why the report's span is empty. */
void span_describe(struct text *text, const struct report *report);

#endif
