#include "cli/output/page/profile_page.h"

#include "cli/output/page/events.h"
#include "cli/output/page/fact_figures.h"
#include "cli/output/page/fact_frames.h"
#include "cli/output/page/fact_keys.h"
#include "cli/output/page/summary.h"
#include "cli/output/page/wall.h"
#include "common/query/figures.h"
#include "common/query/kinds.h"

/* More would make the page slow to answer. */
enum { MOST_FACTS = 130000 };

/* What facts stop being split by while there are too many, in turn. */
static const struct sacrifice {
    unsigned by;
    const char *words;
} sacrifices[] = {
    {BY_STACK, "stack"},
    {BY_THREAD | BY_PROCESS, "thread or process"},
    {BY_FILE | BY_LOCK, "file or lock"},
    {BY_SITE | BY_FOLDER | BY_RANK, "site, folder or rank"},
};

struct writer {
    const struct export_job *job;
    struct document document;
    struct json_object *tables, *omissions;
    unsigned given_up; /* by the last facts of the whole run; those of its spans are no fewer */
};

static bool is_split_by_stack(const struct facts *facts)
{
    LIST_EACH (const struct fact, fact, &facts->all.entries) {
        if (fact->row.key.stack)
            return true;
    }
    return false;
}

static unsigned give_up(struct writer *writer, enum row_kind kind, unsigned by,
                        const struct sacrifice *sacrifice)
{
    TEXT_LOCAL(note, 256);
    text_format(&note,
                "To keep this page quick, its %s%s are not split by %s. All are counted, and "
                "cprof report can split them.",
                kinds[kind].noun, by & BY_TIME ? " within a span" : "", sacrifice->words);
    push_text(writer->omissions, note.bytes);
    writer->given_up |= sacrifice->by;
    return by & ~sacrifice->by;
}

static bool load_few_enough(struct writer *writer, struct facts *facts, enum row_kind kind,
                            unsigned by)
{
    enum { SACRIFICES = sizeof sacrifices / sizeof *sacrifices };
    size_t next = 0;
    for (size_t i = 0; i < SACRIFICES; i++) {
        if (writer->given_up & sacrifices[i].by) {
            by = give_up(writer, kind, by, &sacrifices[i]);
            next = i + 1;
        }
    }
    for (;; next++) {
        *facts = (struct facts){.by = by, .limit = next < SACRIFICES ? MOST_FACTS : 0};
        if (!facts_load(facts, writer->job, kind))
            return false;
        if (!facts_overflowed(facts))
            return true;
        next += sacrifices[next].by == BY_STACK && !is_split_by_stack(facts);
        by = give_up(writer, kind, by, &sacrifices[next]);
        model_free(facts->report);
    }
}

/* `name` is how the page's address calls the kind of rows; NULL for facts that make no rows. */
static struct json_object *put_facts(struct writer *writer, struct facts *facts, const char *name)
{
    struct json_object *table = push_object(writer->tables);
    put_text(table, "kind", name);
    put_text(table, "option", kind_of(facts->report)->option);
    put_text(table, "noun", kind_of(facts->report)->noun);
    fact_keys_put(&writer->document, table, facts);
    fact_figures_put(&writer->document, table, facts);
    fact_frames_put(&writer->document, table, facts);
    return table;
}

static const char *name_of(enum row_kind kind)
{
    return kinds[kind].option ? kinds[kind].option + strlen("--") : "calls";
}

static bool put_kind(struct writer *writer, enum row_kind kind)
{
    struct facts facts;
    writer->given_up = 0;
    if (!load_few_enough(writer, &facts, kind, facts_dimensions(kind)))
        return false;
    wall_share_out(&facts);
    if (facts.all.entries.count || kind == ROWS_CALLS)
        put_facts(writer, &facts, name_of(kind));
    if (kind == ROWS_CALLS) {
        struct facts rest = {.report = facts.report, .by = facts.by};
        summary_put(put_object(writer->document.data, "summary"), facts.report);
        wall_add_rest(&rest);
        if (!writer->job->options)
            put_facts(writer, &rest, NULL);
    }
    model_free(facts.report);
    return true;
}

static bool has_gap(const struct report *report, const struct gap *wanted)
{
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        if (!strcmp(gap->kind, wanted->kind) && !strcmp(gap->subject, wanted->subject))
            return true;
    }
    return false;
}

static bool put_history(struct writer *writer, enum row_kind kind)
{
    struct facts facts;
    if (!load_few_enough(writer, &facts, kind, facts_dimensions(kind) | BY_TIME))
        return false;
    wall_share_out(&facts);
    if (facts.all.entries.count) {
        struct json_object *gaps = put_array(put_facts(writer, &facts, name_of(kind)), "gaps");
        LIST_EACH (const struct gap, gap, &facts.report->gaps.entries) {
            if (!has_gap(writer->job->outline, gap))
                summary_push_gap(gaps, gap);
        }
    }
    model_free(facts.report);
    return true;
}

static bool put_kinds(struct writer *writer)
{
    const struct report *outline = writer->job->outline;
    bool has_intervals = span_interval(0, outline->elapsed_ns, 0).until_ns < outline->elapsed_ns;
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
        bool has_history = kinds[kind].has_history;
        if (kind == ROWS_HEAP && !outline->holdings.processes)
            continue;
        if (!has_history && request_uses_history(&outline->request))
            continue;
        if (!put_kind(writer, kind) || (has_history && has_intervals && !put_history(writer, kind)))
            return false;
    }
    return true;
}

bool profile_page_write(const struct export_job *job)
{
    struct writer writer = {.job = job};
    document_start(&writer.document);
    struct json_object *data = writer.document.data;
    writer.tables = put_array(data, "tables");
    writer.omissions = put_array(data, "omissions");
    put_text(data, "kind", name_of(job->source.report.kind));
    put_text(data, "options", job->options);
    bool is_whole = put_kinds(&writer) && events_put(&writer.document, job);
    if (is_whole)
        document_write(&writer.document, job->out);
    document_free(&writer.document);
    return is_whole;
}
