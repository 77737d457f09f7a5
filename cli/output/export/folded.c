#include "cli/output/export/folded.h"

#include <inttypes.h>
#include <string.h>

#include "cli/output/export/branches.h"
#include "common/query/columns.h"
#include "common/query/phrase.h"

/* The keys that become frames, outermost first. */
struct frame_keys {
    enum column_id ids[COLUMN_IDS];
    size_t count;
};

static struct frame_keys frame_keys_between(const struct report *report, int first, int last)
{
    struct frame_keys keys = {0};
    if (report->request.rolls_up) /* branches_call() then gives all of them */
        return keys;
    for (int frame = first; frame <= last; frame++) {
        for (enum column_id id = 0; id < COLUMN_IDS; id++) {
            /* With `site`, the module comes unasked, and the site's own frame says more. */
            bool is_asked_module = id == COLUMN_MODULE && report->request.by & BY_MODULE;
            if ((is_asked_module ? -1 : columns[id].frame) == frame &&
                column_is_present(report, id))
                keys.ids[keys.count++] = id;
        }
    }
    return keys;
}

static struct branch *add_keys(struct branches *branches, struct branch *branch,
                               const struct row *row, const struct frame_keys *keys)
{
    for (const enum column_id *id = keys->ids; id != keys->ids + keys->count; id++)
        branch = branches_key(branches, branch, row, *id);
    return branch;
}

static void add_rows(struct branches *branches)
{
    struct frame_keys outer = frame_keys_between(branches->report, -COLUMN_IDS, -1);
    struct frame_keys inner = frame_keys_between(branches->report, 1, COLUMN_IDS);
    TABLE_EACH (row, &branches->report->table) {
        struct branch *branch = add_keys(branches, &branches->root, row, &outer);
        branch = add_keys(branches, branches_call(branches, branch, row), row, &inner);
        counts_add(&branch->counts, &row->counts);
    }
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

static const char *label_of(struct names *names, const struct branch *branch)
{
    const char *source = branch->frame ? names_frame_source(names, branch->frame) : NULL;
    return source ? names_format(names, "%s (%s)", branch->name, source) : branch->name;
}

static void write_stacks(const struct export_job *job, struct branches *branches)
{
    struct list ordered = branches_in_order(branches), frames = {0};
    LIST_EACH (const struct branch, branch, &ordered) {
        frames.count = branch->depth - 1;
        list_add(&frames, branches->report->pool, label_of(&branches->report->names, branch));
        uint64_t amount = export_amount(&branch->counts, job->measure);
        if (!amount)
            continue;
        for (size_t i = 0; i < frames.count; i++) {
            fputs(i ? ";" : "", job->out);
            write_frame(job->out, frames.items[i]);
        }
        bool estimated = branch->counts.estimated &&
                         (job->measure == MEASURE_TIME || job->source.report.kind == ROWS_HEAP);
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
    struct report *report = job->outline;
    struct branches branches;
    branches_start(&branches, report);
    branches.has_lines = job->has_lines;
    add_rows(&branches);
    write_stacks(job, &branches);
    write_gaps(job->out, report);
    return true;
}
