/* A report's moments as people read them. */
#ifndef CPROF_COMMON_QUERY_TIME_MOMENT_H
#define CPROF_COMMON_QUERY_TIME_MOMENT_H

#include "common/query/report.h"

/* "14:02:07" for nanoseconds since 1970, after its date if the run is long enough to need that. */
static inline void moment_write(struct text *text, const struct report *report, uint64_t date_ns)
{
    const uint64_t half_day_ns = 12 * 3600 * 1000000000UL;
    (report->write_date ?: span_write_utc)(text, date_ns, report->elapsed_ns > half_day_ns);
}

/* The same for an interval's boundary, from the run's start. It is given as the nearest second,
 * which as --since or --until leads back to that boundary. */
static inline void moment_write_boundary(struct text *text, const struct report *report,
                                         uint64_t offset_ns)
{
    const uint64_t half_second_ns = 500000000;
    moment_write(text, report, report->start_ns + offset_ns + half_second_ns);
}

#endif
