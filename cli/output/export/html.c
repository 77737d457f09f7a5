#include "cli/output/export/html.h"

#include <string.h>

#include "cli/output/export/branches.h"
#include "cli/output/export/html_json.h"
#include "cli/output/export/html_tables.h"
#include "cli/output/export/html_timeline.h"
#include "cli/term/progress.h"
#include "common/query/phrase.h"
#include "page.h"

static void add_fact(struct json_object *facts, const char *name, const char *type, uint64_t value)
{
    json_object_array_add(
        facts, HTML_ARRAY(json_text(name), json_text(type), json_object_new_uint64(value)));
}

static struct json_object *facts_of(const struct report *report)
{
    struct json_object *facts = json_object_new_array();
    add_fact(facts, "started", "date", report->start_ns / 1000000);
    if (report->life == LIFE_KILLED)
        add_fact(facts, report->end_is_guess ? "killed after at least" : "killed after", "time",
                 report->elapsed_ns);
    else
        add_fact(facts, report->life == LIFE_RUNNING ? "running for" : "ran for", "time",
                 report->elapsed_ns);
    if (report->has_totals)
        add_fact(facts, "CPU time", "time", report->cpu_ns);
    add_fact(facts, "calls", "count", report->calls);
    if (report->profiles > 1)
        add_fact(facts, "profiles", "count", report->profiles);
    add_fact(facts, "processes", "count", report->process_count);
    add_fact(facts, "threads", "count", report->thread_count);
    add_fact(facts, "tracing added about", "time", report->overhead_ns);
    return facts;
}

static void write_summary(FILE *out, const struct report *report)
{
    struct json_object *summary = json_object_new_object();
    struct json_object *findings = json_object_new_array(), *gaps = json_object_new_array();
    LIST_EACH (const struct finding, finding, &report->findings)
        json_object_array_add(findings, json_text(finding->text));
    if (report->straggler) {
        TEXT_LOCAL(line, 512);
        phrase_straggler(&line, report);
        json_object_array_add(findings, json_text(line.bytes));
    }
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        TEXT_LOCAL(line, 2048);
        phrase_gap(&line, gap);
        json_object_array_add(gaps, json_text(line.bytes));
    }
    json_object_object_add(summary, "title", json_text(report->program ?: "no program"));
    json_object_object_add(summary, "facts", facts_of(report));
    json_object_object_add(summary, "findings", findings);
    json_object_object_add(summary, "gaps", gaps);
    json_object_object_add(summary, "estimated", json_object_new_boolean(report->estimated));
    html_write_json(out, summary);
}

static void add_to_tree(struct branches *branches, const struct row *row)
{
    struct report *report = branches->report;
    struct branch *branch = &branches->root;
    if (row->key.group && report->groups.entries.count > 1) {
        TEXT_LOCAL(group, 512);
        phrase_group(&group, report, row->key.group);
        branch = branches_frame(branches, branch, names_string(&report->names, group.bytes));
    }
    branch = branches_call(branches, branch, row);
    branch = branches_frame(branches, branch, row->key.file);
    counts_add(&branch->counts, &row->counts);
}

static void write_tree(FILE *out, struct report *report)
{
    struct branches branches;
    branches_start(&branches, report);
    LIST_EACH (const struct row, row, &report->table.rows.entries)
        add_to_tree(&branches, row);
    struct list ordered = branches_in_order(&branches);
    fputs("[", out);
    for (size_t i = 0; i < ordered.count; i++) {
        const struct branch *branch = ordered.items[i];
        const struct counts *counts = &branch->counts;
        fputs(i ? ",\n" : "", out);
        html_write_json(
            out, HTML_ARRAY(
                     json_object_new_uint64(branch->depth - 1), json_text(branch->name),
                     json_text(branch->kind), json_object_new_uint64(counts->self_ns),
                     json_object_new_uint64(report->request.kind == ROWS_CALLS ? counts->calls : 0),
                     json_object_new_uint64(export_amount(counts, MEASURE_BYTES)),
                     json_object_new_int(branch->idle || branch->parent->idle),
                     json_object_new_int(counts->estimated)));
        progress_update("writing the call tree", i, ordered.count);
    }
    fputs("]", out);
}

static bool write_data(const struct export_job *job, struct report *report)
{
    fputs("{\"summary\":", job->out);
    write_summary(job->out, report);
    fputs(",\n\"tree\":", job->out);
    write_tree(job->out, report);
    fputs(",\n\"tables\":", job->out);
    if (!html_write_tables(job, report))
        return false;
    fputs(",\n\"timeline\":", job->out);
    bool written = html_write_timeline(job);
    fputs("}", job->out);
    return written;
}

bool export_html(const struct export_job *job)
{
    /* A sampled function's callers are in its path already. */
    unsigned callers = job->source.report.kind == ROWS_CPU ? 0 : BY_SITE | BY_STACK;
    struct report *report =
        export_load(job, WANT_ROWS | WANT_OVERVIEW | WANT_SLOWEST | WANT_THREADS,
                    BY_GROUP | BY_PATH | BY_FILE | callers);
    if (!report)
        return false;
    fprintf(job->out, "%s<style>\n%s</style>\n%s", page_head, page_style, page_body);
    fputs("<script id=\"data\" type=\"application/json\">", job->out);
    bool written = write_data(job, report);
    fprintf(job->out, "</script>\n<script>\n%s</script>\n", page_script);
    model_free(report);
    return written;
}
