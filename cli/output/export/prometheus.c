#include "cli/output/export/prometheus.h"

#include "common/query/answer/order.h"
#include "common/query/figures.h"
#include "common/query/kinds.h"

enum { MOST_LABEL_SETS = 200, MOST_LABEL_BYTES = 200, SECOND_NS = 1000000000 };

/* A histogram's buckets end at so many powers of ten, from this. */
#define FIRST_BOUND_NS 1000UL
enum { BOUNDS = 8 };

/* The rows that have the same labels, which cutting their texts short can bring about. */
struct series {
    const char *labels;
    struct counts counts;
    uint64_t within[BOUNDS], binned;
};

static const struct metric {
    const char *name, *help;
    enum row_kind kind;
    enum column_id id;
} metrics[] = {
    {"calls", "Calls of the function", ROWS_CALLS, COLUMN_CALLS},
    {"errors", "Calls that failed, those to be retried included", ROWS_CALLS, COLUMN_ERRORS},
    {"retries", "Calls that failed only for now, as with EAGAIN", ROWS_CALLS, COLUMN_RETRIES},
    {"bytes", "Bytes read, written or allocated", ROWS_CALLS, COLUMN_BYTES},
    {"call_seconds", "Time in the calls", ROWS_CALLS, COLUMN_TOTAL},
    {"call_self_seconds", "Time in the calls, less traced calls inside them", ROWS_CALLS,
     COLUMN_SELF},
    {"cpu_self_seconds", "CPU time in the function's own code", ROWS_CPU, COLUMN_SELF},
    {"cpu_seconds", "CPU time in the function and what it called", ROWS_CPU, COLUMN_TOTAL},
    {"heap_allocations", "Blocks allocated", ROWS_HEAP, COLUMN_CALLS},
    {"heap_allocated_bytes", "Bytes allocated", ROWS_HEAP, COLUMN_BYTES},
    {"heap_live_bytes", "Bytes not yet freed", ROWS_HEAP, COLUMN_LIVE},
    {"heap_peak_bytes", "Bytes that were live at the process's peak", ROWS_HEAP, COLUMN_PEAK},
};

struct page {
    FILE *out;
    struct report *report;
    const char *run_labels;
    struct map series;
    size_t omitted;
};

/* text_escaped() leaves valid UTF-8 with no control characters. */
static void add_label(struct text *labels, const char *name, const char *value)
{
    TEXT_LOCAL(shown, 4 * MOST_LABEL_BYTES + 8);
    size_t size = strnlen(value, MOST_LABEL_BYTES);
    while (size > MOST_LABEL_BYTES - 4 && (value[size] & 0xc0) == 0x80)
        size--;
    text_escaped(&shown, value, size);
    text_format(labels, "%s%s=\"", labels->size ? "," : "", name);
    for (const char *at = shown.bytes; *at; at++)
        text_format(labels, "%s%c", *at == '\\' || *at == '"' ? "\\" : "", *at);
    text_add(labels, value[size] ? "...\"" : "\"");
}

static const char *labels_of(struct page *page, const struct row *row)
{
    struct report *report = page->report;
    TEXT_LOCAL(labels, 1 << 15);
    text_add(&labels, page->run_labels);
    for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++) {
        const char *value = column_is_present(report, id) ? column_text(report, row, id) : NULL;
        if (value && *value)
            add_label(&labels, id == COLUMN_NAME ? "function" : columns[id].name, value);
    }
    return names_string(&report->names, labels.bytes);
}

/* The rows come heaviest first. The rest get no series of their own, and no shared one either: its
 * counters would fall whenever a row rose out of it. */
static void add_row(struct page *page, const struct row *row)
{
    if (page->series.entries.count == MOST_LABEL_SETS) {
        page->omitted++;
        return;
    }
    const char *labels = labels_of(page, row);
    struct series *series =
        map_get(&page->series, page->report->pool, &labels, sizeof labels, sizeof *series);
    counts_add(&series->counts, &row->counts);
    for (const struct bin *bin = row->bins; bin != row->bins + row->bin_count; bin++) {
        series->binned += bin->count;
        for (uint64_t i = 0, bound_ns = FIRST_BOUND_NS; i < BOUNDS; i++, bound_ns *= 10)
            series->within[i] += bin->ns <= bound_ns ? bin->count : 0;
    }
}

static void print_heading(const struct page *page, const char *name, const char *type,
                          const char *help)
{
    fprintf(page->out, "# HELP cprof_%s %s.\n# TYPE cprof_%s %s\n", name, help, name, type);
}

static void print_sample(const struct page *page, const char *name, const char *labels,
                         uint64_t number, bool is_ns)
{
    if (is_ns)
        fprintf(page->out, "cprof_%s{%s} %lu.%09lu\n", name, labels, number / SECOND_NS,
                number % SECOND_NS);
    else
        fprintf(page->out, "cprof_%s{%s} %lu\n", name, labels, number);
}

/* The figures of a span may fall as well as rise, and so are gauges of another name. */
static const char *start_sum(const struct page *page, const char *stem, const char *help)
{
    bool is_span = page->report->request.span;
    const char *name = names_format(&page->report->names, is_span ? "span_%s" : "%s_total", stem);
    print_heading(page, name, is_span ? "gauge" : "counter", help);
    return name;
}

static void print_metric(const struct page *page, const struct metric *metric)
{
    const char *name = metric->name;
    if (columns[metric->id].traits & IS_LEVEL)
        print_heading(page, name, "gauge", metric->help);
    else
        name = start_sum(page, name, metric->help);
    LIST_EACH (const struct series, series, &page->series.entries)
        print_sample(page, name, series->labels,
                     column_figure(&(struct row){.counts = series->counts}, metric->id),
                     columns[metric->id].unit == UNIT_NS);
}

static void print_histograms(const struct page *page)
{
    print_heading(page, "call_duration_seconds", "histogram", "Durations of the calls that ended");
    LIST_EACH (const struct series, series, &page->series.entries) {
        for (uint64_t i = 0, bound_ns = FIRST_BOUND_NS; i < BOUNDS; i++, bound_ns *= 10)
            fprintf(page->out, "cprof_call_duration_seconds_bucket{%s,le=\"%g\"} %lu\n",
                    series->labels, (double)bound_ns / SECOND_NS, series->within[i]);
        fprintf(page->out, "cprof_call_duration_seconds_bucket{%s,le=\"+Inf\"} %lu\n",
                series->labels, series->binned);
        print_sample(page, "call_duration_seconds_sum", series->labels,
                     series->counts.total_ns + series->counts.nested_ns, true);
        print_sample(page, "call_duration_seconds_count", series->labels, series->binned, false);
    }
}

static void print_gauge(const struct page *page, const char *name, const char *help,
                        uint64_t number, bool is_ns)
{
    print_heading(page, name, "gauge", help);
    print_sample(page, name, page->run_labels, number, is_ns);
}

static void print_run(const struct page *page)
{
    const struct report *report = page->report;
    print_gauge(page, "run_start_time_seconds", "When the run began, since 1970", report->start_ns,
                true);
    print_gauge(page, "run_elapsed_seconds", "How long the run has lasted", report->elapsed_ns,
                true);
    print_gauge(page, "run_alive", "Whether the run is still going", report->life == LIFE_RUNNING,
                false);
    print_gauge(page, "run_gaps", "Things that were not seen or kept; cprof report names them",
                report->gaps.entries.count, false);
    print_gauge(page, "omitted_rows", "Rows that were too light to be given a series",
                page->omitted, false);
    if (report->request.span)
        print_gauge(page, "span_length_seconds", "The length of the span",
                    report->span.until_ns - report->span.since_ns, true);
    else
        print_sample(page, start_sum(page, "run_calls", "Calls of all functions"), page->run_labels,
                     report->calls, false);
    if (report->has_totals && !report->span_lacks_cpu)
        print_sample(page, start_sum(page, "run_cpu_seconds", "CPU time of all threads"),
                     page->run_labels, report_cpu_ns(report), true);
}

/* The collector refuses a series that two of its files both have. */
static const char *run_labels(struct report *report, const char *path)
{
    char name[MOST_LABEL_BYTES + 1];
    snprintf(name, sizeof name, "%s", path ? text_basename(path) : report->program ?: "cprof");
    char *ending = path ? strrchr(name, '.') : NULL;
    if (ending && ending != name)
        *ending = '\0';
    TEXT_LOCAL(labels, 1 << 11);
    add_label(&labels, "profile", name);
    return names_string(&report->names, labels.bytes);
}

bool export_prometheus(const struct export_job *job)
{
    struct report *report = job->outline;
    struct page page = {job->out, report, .run_labels = run_labels(report, job->path)};
    order_rows(report, kind_has_times(report) ? kind_of(report)->sort : COLUMN_CALLS, report->pool);
    TABLE_EACH (row, &report->table)
        add_row(&page, row);
    print_run(&page);
    for (size_t i = 0; page.series.entries.count && i < sizeof metrics / sizeof *metrics; i++) {
        if (metrics[i].kind == report->request.kind &&
            (columns[metrics[i].id].unit != UNIT_NS || kind_has_times(report)))
            print_metric(&page, &metrics[i]);
    }
    if (page.series.entries.count && report->request.kind == ROWS_CALLS && kind_has_times(report) &&
        !report->request.span)
        print_histograms(&page);
    return true;
}
