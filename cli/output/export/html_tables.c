#include "cli/output/export/html_tables.h"

#include "cli/output/export/html_json.h"
#include "cli/term/progress.h"
#include "common/query/kinds.h"
#include "common/query/phrase.h"

#define NUMBER json_object_new_uint64

static const struct grouping {
    const char *title;
    unsigned by;
    enum column_id needs; /* rows without this key are left out */
    enum column_id sort;
} groupings[] = {
    {"Functions", 0, COLUMN_NAME, COLUMN_TOTAL},
    {"By thread", BY_THREAD, COLUMN_NAME, COLUMN_TOTAL},
    {"Ranks", BY_RANK, COLUMN_RANK, COLUMN_TOTAL},
    {"Files", BY_FILE, COLUMN_FILE, COLUMN_TOTAL},
    {"Locks", BY_LOCK, COLUMN_LOCK, COLUMN_WAIT},
    {"Call sites", BY_SITE, COLUMN_SITE, COLUMN_TOTAL},
    {"Errors", BY_ERROR | BY_FILE, COLUMN_ERRNO, COLUMN_CALLS},
};

static void start_table(FILE *out, const char *title, struct json_object *headings, size_t sort)
{
    fprintf(out, "{\"title\":\"%s\",\"sort\":%zu,\"columns\":", title, sort);
    html_write_json(out, headings);
    fputs(",\"rows\":[", out);
}

/* Takes the cells over. */
static void write_row(FILE *out, size_t *written, struct json_object *cells, bool estimated)
{
    fputs((*written)++ ? ",\n" : "", out);
    json_object_array_add(cells, json_object_new_int(estimated));
    html_write_json(out, cells);
}

static struct json_object *heading(const char *title, const char *type)
{
    return HTML_ARRAY(json_text(title), json_text(type));
}

static bool is_shown(const struct report *report, enum column_id id)
{
    if (id == COLUMN_BYTES && report->request.by & BY_LOCK)
        return false;
    return columns[id].title && id != COLUMN_RETRIES && column_is_present(report, id);
}

static struct json_object *cell_json(struct report *report, const struct row *row,
                                     enum column_id id)
{
    struct cell cell = column_cell(report, row, id);
    if (cell.is_null || cell.text)
        return json_text(cell.text);
    if (columns[id].unit == UNIT_NS && !row->counts.timed && !cell.number)
        return NULL;
    return NUMBER(id == COLUMN_ERRORS ? cell.number - row->counts.retries : cell.number);
}

static struct json_object *row_json(struct report *report, const struct row *row)
{
    struct json_object *cells = json_object_new_array(), *bins = json_object_new_array();
    for (enum column_id id = 0; id < COLUMN_IDS; id++) {
        if (is_shown(report, id))
            json_object_array_add(cells, cell_json(report, row, id));
    }
    for (const struct bin *bin = row->bins; bin != row->bins + row->bin_count; bin++) {
        json_object_array_add(bins, NUMBER(bin->ns));
        json_object_array_add(bins, NUMBER(bin->count));
    }
    json_object_array_add(cells, bins);
    return cells;
}

static enum column_id sort_of(const struct report *report, const struct grouping *grouping)
{
    if (report->request.kind != ROWS_CALLS)
        return kind_of(report)->sort;
    return kind_has_times(report) ? grouping->sort : COLUMN_CALLS;
}

static void write_grouping(FILE *out, struct report *report, const struct grouping *grouping)
{
    static const char *const types[] = {"text", "text", "id", "count", "bytes", "time", "id"};
    struct json_object *headings = json_object_new_array();
    size_t sort = 0, written = 0;
    for (enum column_id id = 0; id < COLUMN_IDS; id++) {
        if (id == sort_of(report, grouping))
            sort = json_object_array_length(headings);
        if (is_shown(report, id))
            json_object_array_add(headings, heading(columns[id].title, types[columns[id].unit]));
    }
    json_object_array_add(headings, heading("10 ns … 10 s", "histogram"));
    start_table(out, grouping->title, headings, sort);
    LIST_EACH (const struct row, row, &report->table.rows.entries) {
        if (!column_cell(report, row, grouping->needs).is_null)
            write_row(out, &written, row_json(report, row), row->counts.estimated);
        progress_update("writing tables", written, report->table.rows.entries.count);
    }
    fputs("]},\n", out);
}

static void write_threads(FILE *out, const struct report *report)
{
    size_t written = 0;
    start_table(out, "Threads",
                HTML_ARRAY(heading("thread", "text"), heading("program", "text"),
                           heading("pid", "id"), heading("tid", "id"), heading("threads", "count"),
                           heading("calls", "count"), heading("lifetime", "time"),
                           heading("in calls", "time"), heading("idle", "time"),
                           heading("on a CPU", "time"), heading("waiting for one", "time"),
                           heading("end", "text")),
                7);
    LIST_EACH (const struct thread, thread, &report->threads) {
        write_row(out, &written,
                  HTML_ARRAY(json_text(thread->name), json_text(thread->program),
                             json_object_new_int(thread->pid), json_object_new_int(thread->tid),
                             NUMBER(thread->count), NUMBER(thread->calls),
                             NUMBER(thread->lifetime_ns), NUMBER(thread->work_ns),
                             NUMBER(thread->idle_ns),
                             thread->has_totals ? NUMBER(thread->cpu_ns) : NULL,
                             thread->has_totals ? NUMBER(thread->runnable_ns) : NULL,
                             json_text(thread->end_is_guess ? "not seen: it lived at least so long"
                                                            : NULL)),
                  report->estimated);
    }
    fputs("]},\n", out);
}

static void start_calls(FILE *out, const char *title)
{
    start_table(out, title,
                HTML_ARRAY(heading("call", "text"), heading("thread", "text"), heading("tid", "id"),
                           heading("began at", "time"), heading("duration", "time")),
                4);
}

static struct json_object *call_json(const struct report *report, const char *phrase,
                                     const struct thread *thread, uint64_t start_ns,
                                     uint64_t duration_ns)
{
    return HTML_ARRAY(json_text(phrase), json_text(thread->name), json_object_new_int(thread->tid),
                      start_ns >= report->start_ns ? NUMBER(start_ns - report->start_ns) : NULL,
                      duration_ns ? NUMBER(duration_ns) : NULL);
}

static void write_calls(FILE *out, struct report *report)
{
    size_t slow_count = 0, open_count = 0;
    start_calls(out, "Slowest");
    LIST_EACH (const struct slow_call, slow, &report->slowest) {
        TEXT_LOCAL(phrase, 8192);
        phrase_call(&phrase, &report->names, &slow->call);
        write_row(out, &slow_count,
                  call_json(report, phrase.bytes, &slow->thread, slow->start_ns, slow->duration_ns),
                  false);
    }
    fputs("]},\n", out);
    start_calls(out, "Unfinished");
    LIST_EACH (const struct open_call, open, &report->unfinished) {
        TEXT_LOCAL(phrase, 8192);
        phrase_open_call(&phrase, &report->names, open);
        write_row(
            out, &open_count,
            call_json(report, phrase.bytes, open->call.thread, open->start_ns, open->duration_ns),
            false);
    }
    fputs("]}", out);
}

bool html_write_tables(const struct export_job *job, struct report *summary)
{
    fputs("[", job->out);
    for (size_t i = 0; i < sizeof groupings / sizeof *groupings; i++) {
        if (groupings[i].by == BY_RANK && !summary->ranks.entries.count)
            continue;
        struct report *report = export_load(job, WANT_ROWS, groupings[i].by);
        if (!report)
            return false;
        if (groupings[i].by == BY_THREAD)
            write_threads(job->out, summary);
        write_grouping(job->out, report, &groupings[i]);
        model_free(report);
    }
    write_calls(job->out, summary);
    fputs("]", job->out);
    return true;
}
