#include "common/query/findings/cpu.h"

#include "common/query/findings/finding.h"
#include "common/query/overview/breakdown_line.h"

enum { WEIGHT_NS = 500 * FINDING_MS, THROTTLED_NS = 100 * FINDING_MS, MANY_FAULTS = 100 };

/* A kind's time if that is at least `least_ns` and one part in `divisor` of the working time. */
static uint64_t notable_ns(const struct thread_group *group, enum breakdown_kind kind,
                           uint64_t least_ns, unsigned divisor)
{
    uint64_t ns = group->breakdown ? group->breakdown->ns[kind] : 0;
    return ns >= least_ns && ns >= thread_group_busy_ns(group) / divisor ? ns : 0;
}

static void find_hot_code(struct report *report, const struct thread_group *group,
                          const struct breakdown_line *line)
{
    uint64_t working_ns = finding_working_ns(group);
    if (line->kind != BREAKDOWN_CODE || line->ns < WEIGHT_NS || line->ns < working_ns / 2 ||
        !line->code || !line->code->samples)
        return;
    FINDING_SENTENCE(text);
    finding_add_spent(&text, report, group, line->ns);
    phrase_code(&text, report, line->code->frame, SIZE_MAX);
    text_format(&text, ", on the CPU (%s)", DURATION(line->ns));
    finding_add(report, line->ns, &text);
    struct place *function = line->code->function;
    if (function->has_symbol)
        finding_ask(report, "--cpu --by site", phrase_code_name(&report->names, function));
}

void cpu_find_hot_code(struct report *report)
{
    LIST_EACH (const struct thread_group, group, &report->groups.entries) {
        if (!group->breakdown)
            continue;
        LIST_EACH (const struct breakdown_line, line, &group->breakdown->lines)
            find_hot_code(report, group, line);
    }
}

/* All threads queue for the same CPUs, so only the group that lost most is named. */
static const struct thread_group *worst_hit(const struct report *report, enum breakdown_kind kind,
                                            uint64_t least_ns, unsigned divisor)
{
    const struct thread_group *worst = NULL;
    LIST_EACH (const struct thread_group, group, &report->groups.entries) {
        if (notable_ns(group, kind, least_ns, divisor) > (worst ? worst->breakdown->ns[kind] : 0))
            worst = group;
    }
    return worst;
}

void cpu_find_queueing(struct report *report)
{
    const struct thread_group *group = worst_hit(report, BREAKDOWN_QUEUE, WEIGHT_NS, 4);
    if (!group)
        return;
    FINDING_SENTENCE(text);
    uint64_t ns = group->breakdown->ns[BREAKDOWN_QUEUE];
    phrase_group(&text, report, group);
    text_format(&text, " waited %s for a CPU (%s of %s life): more threads were runnable than CPUs",
                DURATION(ns), SHARE(ns, group->lifetime_ns), group->threads > 1 ? "their" : "its");
    finding_add(report, ns, &text);
}

void cpu_find_throttling(struct report *report)
{
    const struct thread_group *group = worst_hit(report, BREAKDOWN_THROTTLED, THROTTLED_NS, 10);
    if (!group)
        return;
    FINDING_SENTENCE(text);
    uint64_t ns = group->breakdown->ns[BREAKDOWN_THROTTLED];
    phrase_group(&text, report, group);
    text_format(&text, " lost %s (%s of %s life), throttled by the CPU limit of cgroup %s",
                DURATION(ns), SHARE(ns, group->lifetime_ns), group->threads > 1 ? "their" : "its",
                report->cgroup ?: "?");
    finding_add(report, ns, &text);
}

void cpu_find_major_faults(struct report *report)
{
    LIST_EACH (const struct thread_group, group, &report->groups.entries) {
        uint64_t ns = notable_ns(group, BREAKDOWN_ELSEWHERE, WEIGHT_NS, 4);
        if (!ns || group->major_faults < MANY_FAULTS)
            continue;
        FINDING_SENTENCE(text);
        phrase_group(&text, report, group);
        text_format(&text, " had %s major page faults, and slept %s outside traced calls",
                    COUNT(group->major_faults), DURATION(ns));
        finding_add(report, ns, &text);
    }
}
