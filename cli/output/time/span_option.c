#include "cli/output/time/span_option.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/figures.h"
#include "common/query/time/moment.h"

#define SECOND_NS 1000000000UL
#define LONGEST_SECONDS 4e9
#define BACKWARDS "--since must be earlier than --until"

/* 90s, 1.5 h, 2 minutes, 1h30m. A bare number is seconds. */
static bool parse_length(const char *value, uint64_t *ns)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{" ms msec ", 0.001},
                 {"  s sec secs second seconds ", 1},
                 {" m min mins minute minutes ", 60},
                 {" h hr hrs hour hours ", 3600},
                 {" d day days ", 86400}};
    double seconds = 0;
    do {
        size_t digits = strspn(value, "0123456789."), unit = 0;
        char number[32], name[16], *end;
        snprintf(number, sizeof number, "%.*s", (int)digits, value);
        double count = strtod(number, &end);
        const char *word = value + digits + strspn(value + digits, " ");
        size_t letters = strspn(word, "abcdefghijklmnopqrstuvwxyz");
        snprintf(name, sizeof name, " %.*s ", (int)letters, word);
        while (unit < sizeof units / sizeof *units && !strstr(units[unit].names, name))
            unit++;
        value = word + letters + strspn(word + letters, " ");
        if (!digits || end != number + digits || unit == sizeof units / sizeof *units ||
            (!letters && (*value || seconds > 0)))
            return false;
        seconds += count * units[unit].seconds;
    } while (*value);
    *ns = seconds < LONGEST_SECONDS ? (uint64_t)(seconds * SECOND_NS + 0.5) : 0;
    return seconds < LONGEST_SECONDS;
}

static bool cut_ending(char *value, const char *ending)
{
    size_t size = strlen(value), cut = strlen(ending);
    if (size <= cut || strcmp(value + size - cut, ending) != 0)
        return false;
    for (size -= cut; size && value[size - 1] == ' ';)
        size--;
    value[size] = '\0';
    return true;
}

static bool matches(const char *value, const char *const *formats, struct tm *time)
{
    for (; *formats; formats++) {
        *time = (struct tm){0};
        const char *end = strptime(value, *formats, time);
        if (end && !*end)
            return true;
    }
    return false;
}

static int64_t seconds_of(struct tm time, bool is_utc)
{
    time.tm_isdst = -1;
    return is_utc ? timegm(&time) : mktime(&time);
}

static bool parse_clock(char *value, struct moment *moment)
{
    static const char *const clocks[] = {"%H:%M",       "%H:%M:%S", "%I:%M %p",
                                         "%I:%M:%S %p", "%I %p",    NULL};
    static const char *const dates[] = {"%F", "%F %H:%M", "%F %T", "%Ft%H:%M", "%Ft%T", NULL};
    static const char *const zoned[] = {"%F %H:%M %z", "%F %T %z", "%Ft%H:%M%z", "%Ft%T%z", NULL};
    moment->is_utc = cut_ending(value, "utc") || cut_ending(value, "z");
    moment->kind = MOMENT_OF_DAY;
    if (matches(value, clocks, &moment->clock))
        return true;
    struct tm date;
    bool has_zone = matches(value, zoned, &date);
    if (!has_zone && !matches(value, dates, &date))
        return false;
    int64_t seconds = seconds_of(date, moment->is_utc || has_zone) - date.tm_gmtoff;
    moment->kind = MOMENT_DATE;
    moment->ns = (uint64_t)seconds * SECOND_NS;
    return seconds >= 0 && (uint64_t)seconds < INT64_MAX / SECOND_NS;
}

static bool parse_moment(const char *typed, struct moment *moment)
{
    char value[64];
    size_t size = 0;
    for (typed += strspn(typed, " \t"); typed[size] && size < sizeof value - 1; size++)
        value[size] = (char)tolower((unsigned char)typed[size]);
    if (typed[size])
        return false;
    while (size && quantity_is_space(value[size - 1]))
        size--;
    value[size] = '\0';
    *moment = (struct moment){.kind = MOMENT_FROM_END};
    if (!strcmp(value, "now") || !strcmp(value, "end"))
        return true;
    if (*value == '-')
        return parse_length(value + 1 + strspn(value + 1, " "), &moment->ns);
    if (cut_ending(value, "ago"))
        return parse_length(value, &moment->ns);
    moment->kind = MOMENT_FROM_START;
    return !strcmp(value, "start") || parse_length(value + (*value == '+'), &moment->ns) ||
           parse_clock(value, moment);
}

/* The moment's time of day, `days` after the day of `date_ns`. */
static uint64_t on_day(const struct moment *moment, uint64_t date_ns, int days)
{
    time_t seconds = (time_t)(date_ns / SECOND_NS);
    struct tm day;
    (moment->is_utc ? gmtime_r : localtime_r)(&seconds, &day);
    day.tm_mday += days;
    day.tm_hour = moment->clock.tm_hour;
    day.tm_min = moment->clock.tm_min;
    day.tm_sec = moment->clock.tm_sec;
    return (uint64_t)seconds_of(day, moment->is_utc) * SECOND_NS;
}

/* The last time that the clock showed it during the run, or else the time nearest to the run. */
static uint64_t nearest_to_run(const struct moment *moment, uint64_t start_ns, uint64_t end_ns)
{
    int days = on_day(moment, end_ns, 0) > end_ns ? -1 : 0;
    uint64_t before_ns = on_day(moment, end_ns, days), after_ns = on_day(moment, end_ns, days + 1);
    return excess_of(start_ns, before_ns) <= after_ns - end_ns ? before_ns : after_ns;
}

static uint64_t offset_of(const struct moment *moment, uint64_t start_ns, uint64_t elapsed_ns)
{
    switch (moment->kind) {
    case MOMENT_FROM_END:
        return excess_of(elapsed_ns, moment->ns);
    case MOMENT_OF_DAY:
        return excess_of(nearest_to_run(moment, start_ns, start_ns + elapsed_ns), start_ns);
    case MOMENT_DATE:
        return excess_of(moment->ns, start_ns);
    default:
        return moment->ns;
    }
}

static struct period resolve(const struct span_choice *choice, uint64_t start_ns,
                             uint64_t elapsed_ns)
{
    const struct span_option *option = (const struct span_option *)choice;
    const struct moment *until = &option->until;
    struct period span = {offset_of(&option->since, start_ns, elapsed_ns),
                          until->kind ? offset_of(until, start_ns, elapsed_ns) : UINT64_MAX};
    /* In a run of days, a time of day ends the span when it first comes round. */
    if (until->kind == MOMENT_OF_DAY && span.since_ns && elapsed_ns > 86400 * SECOND_NS / 2) {
        uint64_t since_ns = start_ns + span.since_ns;
        span.until_ns = on_day(until, since_ns, on_day(until, since_ns, 0) <= since_ns) - start_ns;
    }
    return span;
}

void span_option_apply(struct span_option *option, struct report_request *request)
{
    option->choice.resolve = resolve;
    request->span = &option->choice;
}

static bool is_same(const struct moment *a, const struct moment *b)
{
    return a->kind == b->kind && a->ns == b->ns &&
           (a->kind != MOMENT_OF_DAY ||
            (a->is_utc == b->is_utc && a->clock.tm_hour == b->clock.tm_hour &&
             a->clock.tm_min == b->clock.tm_min && a->clock.tm_sec == b->clock.tm_sec));
}

/* Times of day may span midnight, and so have no order without a run. */
static bool is_backwards(const struct moment *since, const struct moment *until)
{
    if (since->kind != until->kind || since->kind == MOMENT_OF_DAY)
        return false;
    return since->kind == MOMENT_FROM_END ? since->ns <= until->ns : since->ns >= until->ns;
}

bool span_option_parse(struct span_option *option, bool is_until, const char *value,
                       struct report_request *request)
{
    if (!parse_moment(value, is_until ? &option->until : &option->since)) {
        message("bad value '%s'; --%s takes a time of day (14:02), a date (2027-01-31 14:02), a "
                "time from the run's start (90s) or one from its end (-10min)",
                value, is_until ? "until" : "since");
        return false;
    }
    if (is_same(&option->since, &option->until)) {
        message("--since and --until are the same moment, so nothing lies between them; make "
                "--until at least a second later");
        return false;
    }
    if (is_backwards(&option->since, &option->until)) {
        message(BACKWARDS);
        return false;
    }
    span_option_apply(option, request);
    return true;
}

/* Only the run's end can fall between whole seconds. */
static void add_seconds(struct text *text, uint64_t ns)
{
    uint64_t tenths = (ns + SECOND_NS / 20) / (SECOND_NS / 10);
    if (ns % SECOND_NS == 0)
        text_format(text, "%lus", ns / SECOND_NS);
    else if (ns < SECOND_NS)
        text_add(text, DURATION(ns));
    else
        text_format(text, "%lu.%lus", tenths / 10, tenths % 10);
}

void span_describe(struct text *text, const struct report *report)
{
    bool is_empty = report->span.since_ns >= report->span.until_ns;
    struct period asked = resolve(report->request.span, report->start_ns, report->elapsed_ns);
    if (is_empty && asked.until_ns < asked.since_ns && asked.since_ns <= report->elapsed_ns) {
        text_add(text, BACKWARDS);
        return;
    }
    struct period span = is_empty ? (struct period){0, report->elapsed_ns} : report->span;
    text_add(text, is_empty ? "--since and --until leave nothing of the run, which lasted from "
                            : "From ");
    moment_write_boundary(text, report, span.since_ns);
    text_add(text, " to ");
    moment_write_boundary(text, report, span.until_ns);
    if (is_empty) {
        text_format(text, " (%s)", DURATION(span.until_ns));
        return;
    }
    text_format(text, " (%lus to ", span.since_ns / SECOND_NS);
    add_seconds(text, span.until_ns);
    text_add(text, " of the run)");
}
