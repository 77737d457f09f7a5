#include "common/query/read/cost/savings.h"

#include "common/format/budget.h"
#include "common/query/figures.h"
#include "common/query/read/decode.h"
#include "common/query/read/gaps.h"

/* All that was given up of one function, or of none. */
struct history {
    const struct function *function;
    uint64_t from_ns[SAVING_KINDS]; /* 1 more than the moment; 0 for never */
};

static void find_savings(struct scan *scan, const struct profile_budget *budget, struct map *found)
{
    const struct profile_saving *entry;
    for (profile_ref ref = reader_follow(&budget->savings);
         (entry = READER_VISIT(scan->reader, struct profile_saving, ref)); ref = entry->next) {
        const struct node *node = entry->op ? decode_op(scan, entry->op) : NULL;
        const struct function *function = node ? node->path->function : NULL;
        struct history *history =
            map_get(found, scan->scratch, &function, sizeof(void *), sizeof *history);
        uint32_t kind = entry->kind;
        /* The list is newest first, so the earliest stays. */
        if (history && kind < SAVING_KINDS)
            history->from_ns[kind] = reader_moment(scan->reader, entry->ticks) + 1;
    }
}

static uint64_t last_step_ns(const struct history *history)
{
    return history->from_ns[SAVING_COUNTING] ?: history->from_ns[SAVING_TIMING];
}

/* Functions in the order in which they went, and then the rest. */
static bool precedes(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct history *one = a, *other = b;
    return one->function && (!other->function || last_step_ns(one) < last_step_ns(other));
}

static void leave_out(struct report *report, struct function *function)
{
    const struct call_filter *filter = report->request.filter;
    function->is_partial = report->has_partial_counts = true;
    if (!function->selected ||
        (filter && !filter->keeps(report, &(struct call){.function = function}, ~0U)))
        return;
    report->left_out.has_functions = true;
    report->left_out.op_flags |= function->flags;
}

static void add_function(struct scan *scan, const struct history *history, const char *reason)
{
    const uint64_t *from_ns = history->from_ns;
    struct function *function = (struct function *)history->function;
    bool keeps_waits = from_ns[SAVING_COUNTING] && function->flags & OP_ACQUIRES;
    const char *exception = keeps_waits ? " unless it had to wait" : "";
    TEXT_LOCAL(detail, 256);
    text_add(&detail, reason);
    if (from_ns[SAVING_TIMING])
        text_format(&detail, ", timed by samples from %s on", DURATION(from_ns[SAVING_TIMING]));
    if (from_ns[SAVING_COUNTING]) {
        text_format(&detail, ", not counted from %s on%s", DURATION(from_ns[SAVING_COUNTING]),
                    exception);
        leave_out(scan->report, function);
    }
    struct gap *gap = report_gap(
        scan->report, gaps_kind_name(function->is_partial ? GAP_UNTRACED_CALLS : GAP_UNTIMED_CALLS),
        function->name, detail.bytes, 1);
    if (!gap || gap->cause)
        return;
    gap->cause = names_format(scan->names, "%s, %s", reason,
                              function->is_partial ? "not counted" : "timed by samples");
    gap->mention = names_format(scan->names, "%s from %s on%s", function->name,
                                DURATION(last_step_ns(history)), exception);
}

static void add_others(struct scan *scan, const uint64_t *from_ns, const char *reason)
{
    scan->report->left_out.has_names |= from_ns[SAVING_NAMES] != 0;
    if (from_ns[SAVING_NAMES])
        report_gap(scan->report, gaps_kind_name(GAP_FOLDED_DETAIL), "files",
                   names_format(scan->names,
                                "%s, those that were little used share a row from %s on", reason,
                                DURATION(from_ns[SAVING_NAMES])),
                   0);
    if (from_ns[SAVING_SPENT])
        report_gap(
            scan->report, "over-budget", "",
            names_format(scan->names,
                         "from %s on, IO, waits and annotations alone cost more than the budget; "
                         "--skip leaves some out",
                         DURATION(from_ns[SAVING_SPENT])),
            1);
}

void savings_begin_profile(struct scan *scan)
{
    const struct profile_section *section = scan_section(scan, PROFILE_SECTION_BUDGET);
    const struct profile_budget *budget = NULL;
    if (!section ||
        !reader_span(scan->reader, scan_ref(scan, section), sizeof *section + sizeof *budget))
        return;
    budget = (const struct profile_budget *)section->data;
    scan->report->budget = budget->share;
    struct map found = {0};
    find_savings(scan, budget, &found);
    list_sort(&found.entries, scan->scratch, precedes, NULL);
    const char *reason =
        names_format(scan->names, "for the budget of %s", SHARE(budget->share, BUDGET_WHOLE));
    LIST_EACH (const struct history, history, &found.entries) {
        if (history->function)
            add_function(scan, history, reason);
        else
            add_others(scan, history->from_ns, reason);
    }
}
