#include "common/query/time/span.h"

#include "common/format/history.h"

static uint32_t second_of(uint64_t ns)
{
    return ns / HISTORY_SECOND_NS < INT32_MAX ? (uint32_t)(ns / HISTORY_SECOND_NS) : INT32_MAX;
}

struct period span_interval(uint64_t moment_ns, uint64_t elapsed_ns, unsigned least_level)
{
    unsigned level = history_level(second_of(moment_ns), second_of(elapsed_ns), 0);
    uint64_t width_ns =
        history_width(level > least_level ? level : least_level) * HISTORY_SECOND_NS;
    uint64_t since_ns = moment_ns - moment_ns % width_ns;
    return (struct period){since_ns, since_ns + width_ns};
}

static uint64_t nearest_boundary(uint64_t moment_ns, uint64_t elapsed_ns)
{
    struct period interval = span_interval(moment_ns, elapsed_ns, 0);
    return moment_ns - interval.since_ns <= interval.until_ns - moment_ns ? interval.since_ns
                                                                          : interval.until_ns;
}

struct period span_round(struct period span, uint64_t elapsed_ns)
{
    if (span.since_ns >= span.until_ns || span.since_ns > elapsed_ns)
        return (struct period){0};
    bool is_to_end = span.until_ns >= elapsed_ns;
    uint64_t until_ns = is_to_end ? elapsed_ns : span.until_ns;
    struct period rounded = {nearest_boundary(span.since_ns, elapsed_ns),
                             is_to_end ? elapsed_ns : nearest_boundary(until_ns, elapsed_ns)};
    if (rounded.since_ns >= rounded.until_ns)
        rounded = span_interval(span.since_ns + (until_ns - span.since_ns) / 2, elapsed_ns, 0);
    if (is_to_end)
        rounded.until_ns = UINT64_MAX;
    return rounded;
}

void span_write_utc(struct text *text, uint64_t date_ns, bool with_day)
{
    (void)with_day;
    uint64_t seconds = date_ns / HISTORY_SECOND_NS;
    text_format(text, "%02lu:%02lu:%02lu UTC", seconds / 3600 % 24, seconds / 60 % 60,
                seconds % 60);
}
