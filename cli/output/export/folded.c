/* Folded stacks: frames joined by semicolons, a space, and an amount. */
#include <inttypes.h>
#include <string.h>

#include "cli/output/columns.h"
#include "cli/output/export/branches.h"
#include "cli/output/export/export.h"
#include "common/query/phrase.h"

static struct branch *add_columns(struct branches *branches, struct branch *branch,
                                  const struct row *row, const enum column_id *ids)
{
    struct report *report = branches->report;
    for (; *ids != COLUMN_IDS; ids++) {
        const char *text = column_text(report, row, *ids);
        if (text && columns[*ids].unit == UNIT_ID)
            text = names_format(&report->names, "%s %s", columns[*ids].name, text);
        branch = branches_frame(branches, branch, text);
    }
    return branch;
}

static void add_row(struct branches *branches, const struct row *row)
{
    static const enum column_id outer[] = {COLUMN_RANK, COLUMN_PROGRAM, COLUMN_PID, COLUMN_THREAD,
                                           COLUMN_TID,  COLUMN_LIBRARY, COLUMN_IDS};
    static const enum column_id inner[] = {COLUMN_FILE, COLUMN_LOCK, COLUMN_ERRNO, COLUMN_IDS};
    struct branch *branch = add_columns(branches, &branches->root, row, outer);
    branch = add_columns(branches, branches_call(branches, branch, row), row, inner);
    counts_add(&branch->counts, &row->counts);
}

/* The format has no escapes, and some readers take a line that starts with # as a comment. */
static void write_frame(FILE *out, const char *name)
{
    TEXT_LOCAL(text, 1 << 16);
    text_escaped(&text, name, strlen(name));
    for (const char *at = text.bytes; *at; at++) {
        if (*at == ';' || (*at == '#' && at == text.bytes))
            fprintf(out, "\\x%02x", *at);
        else
            putc_unlocked(*at, out);
    }
}

static void write_stacks(const struct export_job *job, struct branches *branches)
{
    struct list ordered = branches_in_order(branches), frames = {0};
    LIST_EACH (const struct branch, branch, &ordered) {
        frames.count = branch->depth - 1;
        list_add(&frames, branches->report->pool, branch->name);
        uint64_t amount = export_amount(&branch->counts, job->measure);
        if (!amount)
            continue;
        for (size_t i = 0; i < frames.count; i++) {
            fputs(i ? ";" : "", job->out);
            write_frame(job->out, frames.items[i]);
        }
        bool estimated = branch->counts.estimated && job->measure == MEASURE_TIME;
        fprintf(job->out, "%s %" PRIu64 "\n", estimated ? ";[estimated]" : "", amount);
    }
}

/* As stacks that weigh nothing, which every reader accepts. */
static void write_gaps(FILE *out, const struct report *report)
{
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        TEXT_LOCAL(line, 2048);
        phrase_gap(&line, gap);
        fputs("[gap];", out);
        write_frame(out, line.bytes);
        fputs(" 0\n", out);
    }
}

bool export_folded(const struct export_job *job)
{
    struct report *report = export_load(job, WANT_ROWS, job->by | BY_PATH);
    if (!report)
        return false;
    struct branches branches;
    branches_start(&branches, report);
    LIST_EACH (const struct row, row, &report->table.rows.entries)
        add_row(&branches, row);
    write_stacks(job, &branches);
    write_gaps(job->out, report);
    model_free(report);
    return true;
}
