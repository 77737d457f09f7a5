/* Questions about part of a run. Moments here are nanoseconds from the start of a profile's run. */
#ifndef CPROF_COMMON_QUERY_TIME_SPAN_H
#define CPROF_COMMON_QUERY_TIME_SPAN_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/text.h"

struct period {
    uint64_t since_ns, until_ns; /* the second is not in it */
};

#define PERIOD_WHOLE ((struct period){0, UINT64_MAX})

/* --since and --until, which only the command has. `start_ns` is the run's date. */
struct span_choice {
    struct period (*resolve)(const struct span_choice *choice, uint64_t start_ns,
                             uint64_t elapsed_ns);
};

static inline bool span_overlaps(struct period span, uint64_t start_ns, uint64_t duration_ns)
{
    return start_ns < span.until_ns && start_ns + duration_ns >= span.since_ns;
}

/* The history's interval that holds a moment, in a run that has lasted so long. It is of at least
 * the given level (common/format/history.h). */
struct period span_interval(uint64_t moment_ns, uint64_t elapsed_ns, unsigned least_level);

/* Moves both ends to the nearest boundary of an interval. A span within the run keeps at least one.
 */
struct period span_round(struct period span, uint64_t elapsed_ns);

/* Writes nanoseconds since 1970 as a time of day, perhaps after its date. */
typedef void date_writer(struct text *text, uint64_t date_ns, bool with_day);

/* For the traced process, which cannot look up its time zone. It writes no date. */
date_writer span_write_utc;

#endif
