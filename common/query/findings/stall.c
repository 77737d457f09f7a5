#include "common/query/findings/stall.h"

#include "common/query/findings/finding.h"
#include "common/query/time/moment.h"

enum { MOST_FINDINGS = 2, SECOND_NS = 1000 * FINDING_MS };

/* A second is little of a long run's time, yet it is what its users noticed. */
#define WEIGHT ((uint64_t)1 << 62)

static bool coincide(const struct slow_call *a, const struct slow_call *b)
{
    uint64_t start_ns = a->start_ns > b->start_ns ? a->start_ns : b->start_ns;
    uint64_t end_ns = least_of(a->start_ns + a->duration_ns, b->start_ns + b->duration_ns);
    return excess_of(end_ns, start_ns) >= least_of(a->duration_ns, b->duration_ns) / 2;
}

/* Of calls that stalled together, those on a lock or a peer probably waited for another. */
static int likelihood_of_cause(const struct slow_call *stall)
{
    if (!stall->call.function)
        return ((const struct stall *)stall)->code ? 2 : 1;
    return stall->call.lock ? 0 : stall->call.idle && stall->call.file ? 1 : 2;
}

static bool is_longer(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct slow_call *)a)->duration_ns > ((const struct slow_call *)b)->duration_ns;
}

/* Returns the options that show more of it. */
static const char *tell_cause(struct text *text, struct report *report, const struct stall *stall)
{
    enum { CODE_ROOM = 80 };
    if (stall->slow.call.function) {
        text_add(text, " in ");
        phrase_call(text, &report->names, &stall->slow.call);
        return stall->slow.call.lock ? "--by lock,site" : "--by file,site";
    }
    if (!stall->code) {
        text_add(text, ", outside any traced call");
        return "--by time,thread";
    }
    text_add(text, ", computing mostly in ");
    phrase_code(text, report, stall->code, CODE_ROOM);
    return "--cpu";
}

static void tell(struct report *report, const struct slow_call *stall, size_t others)
{
    uint64_t offset_ns = excess_of(stall->start_ns, report->start_ns);
    FINDING_SENTENCE(text);
    phrase_group(&text, report, stall->thread.group);
    text_format(&text, " stalled for %s at ", DURATION(stall->duration_ns));
    moment_write(&text, report, stall->start_ns);
    text_format(&text, " (%s into the run)", DURATION(offset_ns));
    const char *question = tell_cause(&text, report, (const struct stall *)stall);
    if (others)
        text_format(&text, "; so did %zu other thread%s", others, plural(others));
    finding_add(report, WEIGHT + stall->duration_ns, &text);
    TEXT_LOCAL(options, 128);
    text_format(&options, "%s --since %lus --until %lus", question, offset_ns / SECOND_NS,
                (offset_ns + stall->duration_ns) / SECOND_NS + 1);
    if (report->findings.count)
        ((struct finding *)report->findings.items[report->findings.count - 1])->options =
            names_string(&report->names, options.bytes);
}

void stall_find(struct report *report)
{
    struct list *stalls = &report->stalls;
    list_sort(stalls, report->pool, is_longer, NULL);
    for (int told = 0; told < MOST_FINDINGS && stalls->count; told++) {
        const struct slow_call *longest = stalls->items[0], *cause = longest;
        size_t kept = 0;
        LIST_EACH (struct slow_call, stall, stalls) {
            if (!coincide(stall, longest))
                stalls->items[kept++] = stall;
            else if (likelihood_of_cause(stall) > likelihood_of_cause(cause))
                cause = stall;
        }
        tell(report, cause, stalls->count - kept - 1);
        stalls->count = kept;
    }
}
