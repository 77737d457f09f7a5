/* cprof diff: what changed between two runs, and whether that is too much. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/cmd/query.h"
#include "cli/model/runs.h"
#include "cli/model/symbols.h"
#include "cli/output/compare/diff_json.h"
#include "cli/output/compare/diff_markdown.h"
#include "cli/output/compare/diff_table.h"
#include "cli/output/compare/gate_option.h"
#include "cli/output/page/diff_page.h"
#include "cli/term/colour.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/figures.h"

enum { OPTION_FAIL_ON = SPAN_OPTIONS, OPTION_VS, OPTION_MERGE, OPTION_TOP, OPTION_FORMAT };

/* As with diff(1), so that a CI job can tell a regression from a comparison that failed. */
enum { EXIT_REGRESSION = 1, EXIT_TROUBLE = EXIT_USAGE };

static const struct command_syntax syntax = {
    .usage = "[OPTIONS] OLD NEW | OLD... --vs NEW...",
    .about =
        "Show what changed between two runs, or two folders of repeated runs. Rows are matched\n"
        "by name. A time counts as changed only when noise cannot explain the difference.\n\n"
        "--fail-on limits how much the run's cpu, elapsed or heap may grow, or any row's calls,\n"
        "errors, bytes, total, self, mean, p50, p90, p99 or max. The exit status is 1 past a\n"
        "limit, and 2 on trouble or when the profiles cannot tell.\n\n"
        "Each side of --vs can have its own --since and --until. So two spans of one run are:\n"
        "  cprof diff app.cprof --since 13:50 --until 13:55 --vs --since 14:00 --until 14:05\n",
    .options =
        (const struct command_option[]){
            QUERY_OPTION_LIST,
            SPAN_OPTION_LIST,
            [OPTION_FAIL_ON] = {"fail-on", 0, "LIMITS", "such as cpu:+10%,calls:+10%,p99:+25%"},
            [OPTION_VS] = {"vs", 0, NULL, "stands between several old runs and the new ones"},
            [OPTION_MERGE] = {"merge", 0, NULL, "a folder's profiles are parts of one run"},
            [OPTION_TOP] = {"top", 'n', "N", "show the N largest changes (default: 30)"},
            [OPTION_FORMAT] = {"format", 'f', "FORMAT",
                               "table (the default), json, markdown or html"},
            {0},
        },
};

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML, FORMATS };

struct question {
    struct report_request request;
    struct gates gates;
    uint64_t top;
    enum format format;
    const char *divider; /* the argument that was --vs */
    bool merges;
    struct span_option spans[SIDES]; /* as given before --vs, and after it */
};

static bool parse_format(const char *value, enum format *format)
{
    static const char *const names[FORMATS] = {"table", "json", "markdown", "html"};
    for (*format = 0; *format < FORMATS; ++*format) {
        if (quantity_is_word(value, names[*format]))
            return true;
    }
    message("unknown format '%s'; --format takes table, json, markdown or html", value);
    return false;
}

static bool take_option(struct question *question, int option, char **argv)
{
    if (option == OPTION_SINCE || option == OPTION_UNTIL)
        return span_option_parse(&question->spans[question->divider ? AFTER : BEFORE],
                                 option == OPTION_UNTIL, optarg, &question->request);
    if (option < SPAN_OPTIONS)
        return query_take_option(option, optarg, &question->request);
    switch (option) {
    case OPTION_FAIL_ON:
        return gates_parse(&question->gates, optarg);
    case OPTION_VS:
        question->divider = argv[optind - 1];
        return true;
    case OPTION_MERGE:
        return question->merges = true;
    case OPTION_TOP:
        return query_parse_top(optarg, &question->top);
    default:
        return parse_format(optarg, &question->format);
    }
}

/* How many of the paths are old ones, or 0 after printing an error. getopt moves the paths behind
 * the options, so `typed` has the arguments in their first order. */
static size_t count_old(const char *divider, char *const *typed, char *const *paths, size_t count)
{
    size_t old = !divider;
    for (; divider && old < count && *typed != divider; typed++)
        old += *typed == paths[old];
    if (divider ? old && old < count : count == SIDES)
        return old;
    if (divider)
        message("--vs needs old profiles before it and new ones after it");
    else
        message("diff takes two profiles, OLD and NEW, and was given %zu; put --vs between "
                "several of each",
                count);
    return 0;
}

static bool is_damaged(const struct runs *runs)
{
    bool damaged = false;
    for (size_t i = 0; i < runs->count; i++)
        damaged |= runs->reports[i]->damaged;
    return damaged;
}

static bool has_two_spans(const struct question *question)
{
    return question->spans[BEFORE].choice.resolve && question->spans[AFTER].choice.resolve;
}

/* Makes each run's own figures those of its span. False after printing an error. */
static bool narrow_to_spans(const struct runs *runs)
{
    for (size_t i = 0; i < runs->count && runs->reports[i]->request.span; i++) {
        struct report *report = runs->reports[i];
        if (!query_check_span(report))
            return false;
        if (report->span.until_ns < report->elapsed_ns) {
            report->life = LIFE_EXITED;
            report->end_is_guess = false;
        }
        report->elapsed_ns = report->span.until_ns - report->span.since_ns;
        report->samples = part_of(report->samples, report->span_cpu_ns, report->cpu_ns);
        report->calls = report->span_calls;
        report->cpu_ns = report->span_cpu_ns;
        report->has_totals &= !report->span_lacks_cpu;
    }
    return true;
}

/* False after printing an error. Call unload() in either case. */
static bool load(struct diff *diff, const struct model_request requests[SIDES], bool merges)
{
    return runs_load(&diff->sides[BEFORE], &requests[BEFORE], merges) &&
           runs_load(&diff->sides[AFTER], &requests[AFTER], merges) &&
           narrow_to_spans(&diff->sides[BEFORE]) && narrow_to_spans(&diff->sides[AFTER]);
}

static void unload(struct diff *diff)
{
    runs_free(&diff->sides[BEFORE]);
    runs_free(&diff->sides[AFTER]);
}

/* The page's flame graph needs the same runs once more, by stack. Call unload() in either case. */
static bool compare_stacks(struct diff *stacks, enum row_kind kind, const struct question *question,
                           const struct model_request requests[SIDES])
{
    struct model_request by_stack[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        by_stack[side] = requests[side];
        by_stack[side].quiet = true;
        by_stack[side].report.kind = kind;
        by_stack[side].report.rolls_up = false;
        by_stack[side].report.by = diff_page_dimensions(kind);
    }
    if (!load(stacks, by_stack, question->merges))
        return false;
    diff_compare(stacks, &(struct gates){0});
    return true;
}

static bool print_page(const struct diff *diff, const struct question *question,
                       const struct model_request requests[SIDES])
{
    struct diff stacks = {0}, cpu = {0};
    bool adds_cpu = diff_page_adds_cpu(&question->request);
    bool is_loaded = compare_stacks(&stacks, question->request.kind, question, requests) &&
                     (!adds_cpu || compare_stacks(&cpu, ROWS_CPU, question, requests));
    if (is_loaded)
        diff_page_write(diff, &stacks, adds_cpu ? &cpu : NULL, question->gates.count, stdout);
    unload(&stacks);
    unload(&cpu);
    return is_loaded;
}

static int compare(struct diff *diff, struct question *question,
                   const struct model_request requests[SIDES])
{
    diff_compare(diff, &question->gates);
    struct text *out = query_stdout();
    if (question->format == FORMAT_HTML && !print_page(diff, question, requests))
        return EXIT_TROUBLE;
    if (question->format == FORMAT_JSON)
        diff_print_json(diff, out);
    else if (question->format == FORMAT_MARKDOWN)
        diff_print_markdown(diff, question->top, question->gates.count, out);
    else if (question->format == FORMAT_TABLE)
        diff_print_table(diff, question->top, colour_wanted(STDOUT_FILENO), out);
    query_flush(out);
    fflush(stdout);
    LIST_EACH (const char, doubt, &diff->doubts)
        message("%s", doubt);
    if (is_damaged(&diff->sides[BEFORE]) || is_damaged(&diff->sides[AFTER]))
        return EXIT_TROUBLE;
    if (diff->regressions.count)
        return EXIT_REGRESSION;
    return diff->doubts.count ? EXIT_TROUBLE : EXIT_SUCCESS;
}

static int load_and_compare(struct question *question, char **paths, size_t old, size_t count)
{
    struct diff diff = {0};
    struct row_choice choice = {COLUMN_TOTAL, .is_compared = true, .is_across_runs = true};
    struct model_request before = {paths, old, question->request,
                                   .symbols = symbols_create(SYMBOLS_FULL), .choice = &choice};
    struct model_request after = before;
    after.paths += old;
    after.path_count = count - old;
    if (has_two_spans(question)) {
        span_option_apply(&question->spans[BEFORE], &before.report);
        span_option_apply(&question->spans[AFTER], &after.report);
    }
    const struct model_request requests[SIDES] = {before, after};
    bool ready = load(&diff, requests, question->merges);
    int status = ready ? compare(&diff, question, requests) : EXIT_TROUBLE;
    unload(&diff);
    symbols_destroy(before.symbols);
    return status;
}

int cmd_diff(int argc, char **argv)
{
    struct question question = {.request.want = WANT_ROWS | WANT_ROUGH_BINS, .top = 30};
    char *typed[argc];
    memcpy(typed, argv, sizeof typed);
    for (int option; (option = command_next_option(&syntax, argc, argv)) >= 0;) {
        if (!take_option(&question, option, argv))
            return EXIT_USAGE;
    }
    if (!query_check_history(&question.request))
        return EXIT_USAGE;
    size_t count = (size_t)(argc - optind);
    if (count == 1 && has_two_spans(&question))
        return load_and_compare(&question, (char *[]){argv[optind], argv[optind]}, 1, SIDES);
    if (count == 1 && question.request.span) {
        message("to compare two spans of one run, give --since or --until on each side of --vs");
        return EXIT_USAGE;
    }
    size_t old = count_old(question.divider, typed, argv + optind, count);
    return old ? load_and_compare(&question, argv + optind, old, count) : EXIT_USAGE;
}
