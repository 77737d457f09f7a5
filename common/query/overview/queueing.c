#include "common/query/overview/queueing.h"

#include "common/query/figures.h"

enum {
    TIME_SLICE_NS = 3000000, /* about the longest that a thread which has woken waits its turn */
    LEAST_STALL_NS = 200000, /* a quicker call has not lost the CPU */
};

/* How much of a line may be queueing. */
typedef uint64_t claim(const struct thread_group *group, const struct breakdown_line *line);

/* What is left of the time of its slow calls, as far as the samples found it off the CPU. */
static uint64_t stalled_ns(const struct breakdown_line *line)
{
    const struct row *row = line->row;
    uint64_t slow_ns = 0;
    for (uint32_t i = row->bin_count; i-- && row->bins[i].ns >= LEAST_STALL_NS;)
        slow_ns += row->bins[i].ns * row->bins[i].count;
    return least_of(excess_of(slow_ns, row->queued_ns), excess_of(line->ns, line->cpu_ns));
}

static uint64_t as_recorded(const struct thread_group *group, const struct breakdown_line *line)
{
    (void)group;
    return line->row->preempted_ns;
}

static uint64_t if_never_asleep(const struct thread_group *group, const struct breakdown_line *line)
{
    (void)group;
    return function_never_sleeps(line->row->key.function) ? stalled_ns(line) : 0;
}

static uint64_t by_preemption(const struct thread_group *group, const struct breakdown_line *line)
{
    uint64_t ns = part_of(group->runnable_ns, line->cpu_ns, group->cpu_ns);
    return least_of(excess_of(ns, line->row->queued_ns), excess_of(line->ns, line->cpu_ns));
}

static uint64_t by_waking(const struct thread_group *group, const struct breakdown_line *line)
{
    (void)group;
    uint64_t ns = stalled_ns(line);
    return least_of(least_of(line->row->counts.calls, ns) * TIME_SLICE_NS, ns);
}

static uint64_t by_stalls(const struct thread_group *group, const struct breakdown_line *line)
{
    (void)group;
    return stalled_ns(line);
}

static uint64_t by_length(const struct thread_group *group, const struct breakdown_line *line)
{
    (void)group;
    return line->ns;
}

static uint64_t claim_of(const struct thread_group *group, const struct breakdown_line *line,
                         claim *rule)
{
    return line->row ? least_of(rule(group, line), line->ns) : 0;
}

static uint64_t share_out(struct thread_group *group, uint64_t ns, claim *rule)
{
    uint64_t claimed_ns = 0, moved_ns = 0;
    LIST_EACH (const struct breakdown_line, line, &group->breakdown->lines)
        claimed_ns += claim_of(group, line, rule);
    LIST_EACH (struct breakdown_line, line, &group->breakdown->lines) {
        uint64_t part_ns = part_of(claim_of(group, line, rule), ns, claimed_ns);
        if (!part_ns)
            continue;
        line->ns -= part_ns;
        line->row->queued_ns += part_ns;
        moved_ns += part_ns;
    }
    return moved_ns;
}

uint64_t queueing_take_from_calls(struct thread_group *group, uint64_t ns)
{
    claim *const surest_first[] = {as_recorded, if_never_asleep, by_preemption,
                                   by_waking,   by_stalls,       by_length};
    uint64_t moved_ns = 0;
    for (size_t i = 0; i < sizeof surest_first / sizeof *surest_first && moved_ns < ns; i++)
        moved_ns += share_out(group, ns - moved_ns, surest_first[i]);
    return moved_ns;
}
