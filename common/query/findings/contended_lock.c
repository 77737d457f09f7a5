#include "common/query/findings/contended_lock.h"

#include "common/query/findings/finding.h"

enum { CONTENDED_NS = 10 * FINDING_MS };

static void find_contended_lock(struct report *report, const struct row *row)
{
    const struct counts *counts = &row->counts;
    uint64_t wait_ns = finding_returned_ns(counts->wait_ns, counts);
    if (!row->key.lock || wait_ns < CONTENDED_NS ||
        wait_ns < (report->elapsed_ns - report->paused_ns) / 10 * report->profiles)
        return;
    FINDING_SENTENCE(text);
    text_format(&text,
                "lock %s is contended: threads waited %s for it in %s (%s of %s calls, max %s)",
                names_lock(&report->names, row->key.lock), DURATION(counts->wait_ns),
                row->key.function->name, COUNT(counts->contended), COUNT(counts->calls),
                DURATION(counts->max_ns));
    finding_add(report, counts->wait_ns, &text);
}

static bool is_of_lock(const struct row *row)
{
    return row->key.lock;
}

void contended_lock_find(struct report *report)
{
    if (finding_all_counts(report).wait_ns < CONTENDED_NS)
        return;
    struct table locks = {.by = BY_LOCK};
    table_regroup(&locks, report->pool, &report->evidence, is_of_lock);
    LIST_EACH (const struct row, row, &locks.rows.entries)
        find_contended_lock(report, row);
}
