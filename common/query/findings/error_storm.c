#include "common/query/findings/error_storm.h"

#include <errno.h>

#include "common/query/findings/finding.h"

enum { STORM_CALLS = 500, CHEAP_STORM_CALLS = 10000, STORM_CALLS_PER_THREAD = 50 };

static bool has_failed(const struct row *row)
{
    return row->key.error;
}

/* Many short processes that each try a few paths are no storm, nor is a search that costs next to
 * nothing. ENODATA is the usual answer to a question about extended attributes. `files` is filled
 * when it is first needed. */
static void find_error_storm(struct report *report, const struct row *row, struct table *files)
{
    const struct row *all = table_lookup(&report->functions, &row->key);
    uint64_t failed = row->counts.errors - row->counts.retries, calls = all ? all->counts.calls : 0;
    if (!all || failed < STORM_CALLS * report->profiles || failed < calls / 4 ||
        failed < STORM_CALLS_PER_THREAD * all->threads || row->key.error == ENODATA)
        return;
    if (row->counts.timed && row->counts.total_ns < report->busy_ns / 50 &&
        failed < CHEAP_STORM_CALLS * report->profiles)
        return;
    FINDING_SENTENCE(text);
    text_format(&text, "%s failed with %s %s times (%s of its calls, %s)", row->key.function->name,
                ERROR_NAME(row->key.error), COUNT(failed), SHARE(failed, calls),
                DURATION(row->counts.total_ns));
    if (!files->rows.entries.count)
        table_regroup(files, report->pool, &report->evidence, has_failed);
    const struct row *part = finding_heaviest_file(files, row);
    if (part && strcmp(part->key.file, FOLDED_FILES) != 0)
        text_format(&text, ", %s %s", part->counts.calls == failed ? "all on" : "such as on",
                    part->key.file);
    finding_add(report, row->counts.total_ns, &text);
    finding_ask(report, "--by error,file --sort errors", row->key.function->name);
}

void error_storm_find(struct report *report)
{
    if (finding_all_counts(report).errors < STORM_CALLS)
        return;
    struct table errors = {.by = BY_ERROR}, files = {.by = BY_ERROR | BY_FILE};
    table_regroup(&errors, report->pool, &report->evidence, has_failed);
    LIST_EACH (const struct row, row, &errors.rows.entries)
        find_error_storm(report, row, &files);
}
