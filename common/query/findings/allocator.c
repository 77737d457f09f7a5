#include "common/query/findings/allocator.h"

#include "common/query/figures.h"
#include "common/query/findings/finding.h"

enum { ALLOCATOR_CALLS = 1000000, WEIGHT_NS = 250 * FINDING_MS };

static void find_allocator(struct report *report, const struct thread_group *group)
{
    struct counts sum = {0};
    LIST_EACH (const struct row, row, &group->rows) {
        if (!function_is_in(row->key.function, "@memory"))
            continue;
        counts_add(&sum, &row->counts);
        sum.self_ns -= least_of(row->queued_ns + row->counts.probe_ns, row->counts.self_ns);
    }
    if (group->allocator.calls < ALLOCATOR_CALLS || sum.self_ns < WEIGHT_NS ||
        sum.self_ns < finding_working_ns(group) / 2)
        return;
    FINDING_SENTENCE(text);
    finding_add_spent(&text, report, group, sum.self_ns);
    text_format(&text, "the allocator (%s calls for %s%s)", COUNT(group->allocator.calls),
                BYTES(group->allocator.bytes), sum.estimated ? "; time estimated" : "");
    finding_add(report, sum.self_ns, &text);
}

void allocator_find(struct report *report)
{
    LIST_EACH (const struct thread_group, group, &report->groups.entries)
        find_allocator(report, group);
}
