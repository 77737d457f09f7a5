/* cprof export: profiles in the formats of other viewers. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/cmd/query.h"
#include "cli/model/symbols.h"
#include "cli/output/export/chrome.h"
#include "cli/output/export/destination.h"
#include "cli/output/export/export.h"
#include "cli/output/export/folded.h"
#include "cli/output/export/perfetto.h"
#include "cli/output/export/pprof.h"
#include "cli/output/export/prometheus.h"
#include "cli/output/page/profile_page.h"
#include "cli/term/message.h"
#include "cli/term/progress.h"
#include "common/base/quantity.h"
#include "common/query/kinds.h"
#include "common/query/phrase.h"

enum { OPTION_FORMAT = SPAN_OPTIONS, OPTION_OUTPUT, OPTION_VALUE, OPTION_LINES };

static const struct command_syntax syntax = {
    .usage = "[OPTIONS] [PROFILE...]",
    .about = "Hand profiles over to other viewers. Several are merged; none means the newest.\n\n"
             "html is one page that works offline. pprof and folded hold the call tree. perfetto\n"
             "and chrome hold the timeline, which 'cprof run --timeline SIZE' records.\n"
             "prometheus holds counters for node_exporter's text file collector.\n",
    .options =
        (const struct command_option[]){
            QUERY_OPTION_LIST,
            SPAN_OPTION_LIST,
            [OPTION_FORMAT] = {"format", 'f', "FORMAT",
                               "html, pprof, folded, perfetto, chrome or prometheus"},
            [OPTION_OUTPUT] = {"output", 'o', "FILE",
                               "where to write; its ending can give the format"},
            [OPTION_VALUE] = {"value", 0, "MEASURE",
                              "pprof, folded: time, calls, bytes, samples; peak, live"},
            [OPTION_LINES] = {"lines", 0, NULL, "folded: give each frame its file and line"},
            {0},
        },
};

enum trait { IS_BINARY = 1 << 0, IS_TREE = 1 << 1, IS_TIMELINE = 1 << 2, IS_METRICS = 1 << 3 };

static const struct format {
    const char *name, *endings[3];
    bool (*write)(const struct export_job *job);
    unsigned traits;
    unsigned default_by;
    unsigned want; /* enum report_want, for job.outline */
    enum column_id sort;
} formats[] = {
    {"html", {".html", ".htm"}, profile_page_write, 0, 0, WANT_SLOWEST | WANT_THREADS, COLUMN_IDS},
    {"pprof",
     {".pprof", ".pb.gz"},
     export_pprof,
     IS_TREE | IS_BINARY,
     BY_THREAD | BY_SITE | BY_FILE | BY_ERROR | BY_STACK,
     WANT_ROWS,
     COLUMN_IDS},
    {"folded", {".folded"}, export_folded, IS_TREE, BY_STACK, WANT_ROWS, COLUMN_TOTAL},
    {"perfetto",
     {".pftrace", ".perfetto-trace"},
     export_perfetto,
     IS_TIMELINE | IS_BINARY,
     0,
     0,
     COLUMN_IDS},
    {"chrome", {".json"}, export_chrome, IS_TIMELINE, 0, 0, COLUMN_IDS},
    {"prometheus",
     {".prom"},
     export_prometheus,
     IS_METRICS,
     BY_PROGRAM,
     WANT_ROWS | WANT_RETURNED_ONLY,
     COLUMN_IDS},
    {0},
};

struct order {
    struct export_job job;
    const struct format *format;
    const char *path, *value;
    bool has_by;
};

/* "html, pprof or folded" */
static const char *format_names(struct text *list)
{
    for (const struct format *format = formats; format->name; format++)
        text_format(list, "%s%s",
                    format == formats ? ""
                    : format[1].name  ? ", "
                                      : " or ",
                    format->name);
    return list->bytes;
}

static bool parse_format(const char *value, struct order *order)
{
    for (order->format = formats; order->format->name; order->format++) {
        if (quantity_is_word(value, order->format->name))
            return true;
    }
    TEXT_LOCAL(list, 256);
    message("unknown format '%s'; --format takes %s", value, format_names(&list));
    return false;
}

static const struct format *format_of_path(const char *path)
{
    size_t size = strlen(path);
    for (const struct format *format = formats; format->name; format++) {
        for (const char *const *ending = format->endings; *ending; ending++) {
            if (size >= strlen(*ending) && !strcasecmp(path + size - strlen(*ending), *ending))
                return format;
        }
    }
    TEXT_LOCAL(list, 256);
    message("no format given; --format takes %s", format_names(&list));
    return NULL;
}

/* Once the kind of rows is known. */
static bool parse_measure(const char *value, struct export_job *job)
{
    TEXT_LOCAL(known, 128);
    /* The heap's measures also go by the names of their columns. */
    static const char *const aliases[MEASURES] = {
        [MEASURE_ALLOCATED_BLOCKS] = "calls", [MEASURE_ALLOCATED_BYTES] = "bytes",
        [MEASURE_LIVE_BLOCKS] = "blocks",     [MEASURE_LIVE_BYTES] = "live",
        [MEASURE_PEAK_BYTES] = "peak",        [MEASURE_TEMPORARY] = "temporary"};
    for (const enum measure *measure = export_measures(job); *measure != MEASURES; measure++) {
        job->measure = *measure;
        if (quantity_is_word(value, export_measure_name(*measure)) ||
            (aliases[*measure] && quantity_is_word(value, aliases[*measure])))
            return true;
        text_format(&known, "%s%s", known.size ? ", " : "", export_measure_name(*measure));
    }
    message("unknown measure '%s'; --value takes one of %s%s", value, known.bytes,
            job->source.report.kind == ROWS_CALLS ? ", and others with --cpu or --heap" : "");
    return false;
}

/* Before the option's value is parsed, which takes it apart. */
static void note_narrowing(struct export_job *job, int option)
{
    static char bytes[1 << 16];
    static struct text words = {.bytes = bytes, .capacity = sizeof bytes};
    text_format(&words, "%s--%s ", words.size ? " " : "", syntax.options[option].flag);
    phrase_shell_word(&words, optarg);
    job->options = bytes;
}

static bool take_option(struct order *order, int option)
{
    if (option < SPAN_OPTIONS && syntax.options[option].value)
        note_narrowing(&order->job, option);
    order->has_by |= option == OPTION_BY || option == OPTION_PER;
    if (option < SPAN_OPTIONS)
        return query_take_option(option, optarg, &order->job.source.report);
    switch (option) {
    case OPTION_FORMAT:
        return parse_format(optarg, order);
    case OPTION_LINES:
        return order->job.has_lines = true;
    case OPTION_OUTPUT:
        order->path = optarg;
        return true;
    default:
        order->value = optarg;
        return true;
    }
}

static bool parse(struct order *order, int argc, char **argv)
{
    for (int option; (option = command_next_option(&syntax, argc, argv)) >= 0;) {
        if (!take_option(order, option))
            return false;
    }
    if (!query_check_history(&order->job.source.report) ||
        (order->value && !parse_measure(order->value, &order->job)))
        return false;
    if (!order->format && !(order->format = format_of_path(order->path)))
        return false;
    const struct format *format = order->format;
    if (format->traits & IS_METRICS && order->job.source.report.by & BY_TIME) {
        message("%s dates each sample itself, so time cannot be a label", format->name);
        return false;
    }
    bool has_frames = order->has_by && !(format->traits & IS_METRICS);
    if ((has_frames || order->value || order->job.has_lines) && !(format->traits & IS_TREE)) {
        message("--by, --per, --value and --lines are for pprof and folded, not for %s",
                format->name);
        return false;
    }
    const struct kind *kind = &kinds[order->job.source.report.kind];
    if (format->traits & IS_TIMELINE && kind->option) {
        message("%s holds the timeline of calls, and %s have no place in it; with %s, use pprof, "
                "folded or html",
                format->name, kind->noun, kind->option);
        return false;
    }
    if (format->traits & IS_BINARY && !strcmp(order->path, "-") && isatty(STDOUT_FILENO)) {
        message("%s is a binary format; give -o FILE", format->name);
        return false;
    }
    struct report_request *request = &order->job.source.report;
    order->job.by = order->has_by ? request->by : format->default_by;
    order->job.by |= request->rolls_up || format->traits & IS_METRICS
                         ? 0
                         : BY_PATH | (order->job.has_lines ? BY_SITE : 0);
    if (request->kind == ROWS_HEAP && !request->rolls_up && !(format->traits & IS_METRICS))
        order->job.by |= BY_STACK;
    request->by = 0;
    return true;
}

static bool write_export(struct order *order)
{
    struct export_job *job = &order->job;
    if (order->format->traits & IS_TIMELINE && !job->outline->events) {
        message("%s has no timeline; record one with 'cprof run --timeline 16M'",
                job->outline->path);
        return false;
    }
    if (!kind_has_times(job->outline) && !order->value)
        job->measure = MEASURE_CALLS;
    if (job->source.report.kind == ROWS_HEAP && !order->value)
        job->measure =
            order->format->write == export_pprof ? MEASURE_LIVE_BYTES : MEASURE_PEAK_BYTES;
    job->path = strcmp(order->path, "-") ? order->path : NULL;
    if (!query_check_span(job->outline) ||
        !(job->out = destination_open(order->path, order->format->traits & IS_METRICS)))
        return false;
    bool written = order->format->write(job);
    progress_end();
    if (!destination_close(job->out, written))
        return false;
    query_mention_gaps(job->outline);
    return !job->outline->damaged;
}

static struct report *load_outline(const struct order *order)
{
    struct model_request request = order->job.source;
    request.report.want = order->format->want;
    request.report.by = request.report.want & WANT_ROWS ? order->job.by : 0;
    request.choice = &(struct row_choice){.sort = order->format->sort};
    return model_load(&request);
}

int cmd_export(int argc, char **argv)
{
    struct order order = {.path = "-"};
    if (!parse(&order, argc, argv))
        return EXIT_USAGE;
    struct model_request *source = &order.job.source;
    if (!query_fix_source(source, argc - optind, argv + optind))
        return EXIT_FAILURE;
    struct report *outline = load_outline(&order);
    order.job.outline = outline;
    source->quiet = true;
    bool done = outline && write_export(&order);
    model_free(outline);
    symbols_destroy(source->symbols);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
