#include "common/query/findings/slow_call.h"

#include "common/query/findings/finding.h"

enum {
    SYNC_NS = 5 * FINDING_MS,
    SYNC_CALLS = 50,
    LONG_SYNC_NS = 100 * FINDING_MS,
    WEIGHT_NS = 250 * FINDING_MS,
    SLOW_MEAN_NS = FINDING_MS,
};

static bool is_sync(const struct function *function)
{
    return function->flags & OP_ON_FILE
               ? strstr(function->symbol, "sync") != NULL
               : !strcmp(function->symbol, "sync") || !strcmp(function->symbol, "msync");
}

/* A server is judged by the time in which it had work, however long it stood idle. */
static bool is_slow(const struct row *row)
{
    const struct counts *counts = &row->counts;
    const struct function *function = row->key.function;
    uint64_t ns = finding_returned_ns(excess_of(counts->self_ns, row->queued_ns), counts);
    if (row->key.idle || ns < finding_working_ns(row->key.group) / (is_sync(function) ? 10 : 2))
        return false;
    if (is_sync(function))
        return ns >= (counts->calls >= SYNC_CALLS ? SYNC_NS : LONG_SYNC_NS);
    return (function->flags & OP_ON_FILE || function_is_in(function, "@net")) && ns >= WEIGHT_NS &&
           mean_of(ns, counts->calls) >= SLOW_MEAN_NS;
}

static void find_slow_call(struct report *report, const struct row *row)
{
    if (!is_slow(row))
        return;
    uint64_t queued_ns = row->queued_ns, whole_ns = row->counts.self_ns;
    const struct row *part = finding_heaviest_file(&report->subjects, row);
    if (part && part->counts.self_ns >= row->counts.self_ns - row->counts.self_ns / 5)
        row = part;
    uint64_t ns = part_of(row->counts.self_ns, excess_of(whole_ns, queued_ns), whole_ns);
    FINDING_SENTENCE(text);
    finding_add_spent(&text, report, row->key.group, ns);
    text_add(&text, row->key.function->name);
    if (part)
        text_format(&text, "%s %s", row == part ? " on" : ", most of all on", part->key.file);
    text_format(&text, " (%s call%s, max %s)", COUNT(row->counts.calls), plural(row->counts.calls),
                DURATION(row->counts.max_ns));
    finding_add(report, ns, &text);
    finding_ask(report, "--by file,site", row->key.function->name);
}

void slow_call_find(struct report *report)
{
    LIST_EACH (const struct row, row, &report->overview.rows.entries)
        find_slow_call(report, row);
}
