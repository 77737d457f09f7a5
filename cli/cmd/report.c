/* cprof report: the first screen, or rows by any dimensions. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/cmd/query.h"
#include "cli/model/model.h"
#include "cli/output/column_options.h"
#include "cli/output/csv.h"
#include "cli/output/json.h"
#include "cli/output/table.h"
#include "cli/output/tree.h"
#include "cli/term/colour.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/figures.h"
#include "common/query/kinds.h"
#include "common/query/where.h"
#include "common/screen/first_screen.h"
#include "common/screen/wrapper_hint.h"

enum { OPTION_SORT = SPAN_OPTIONS, OPTION_TOP, OPTION_TREE, OPTION_FORMAT };

static const struct command_syntax syntax = {
    .usage = "[OPTIONS] [PROFILE...]",
    .about =
        "Query finished, killed or running profiles. Several files, or a folder of them, are\n"
        "merged; none means the newest. Without options it prints the first screen: findings,\n"
        "unfinished calls and each busy thread.\n\n"
        "Rows are per function, and each dimension splits them further: process, thread, rank,\n"
        "library, site, parent, file, error, lock, stack, folder, program, module, time. --per\n"
        "leaves the function out. --where takes any JSON key; '--where help' lists them.\n",
    .options =
        (const struct command_option[]){
            QUERY_OPTION_LIST,
            SPAN_OPTION_LIST,
            [OPTION_SORT] = {"sort", 's', "COLUMN",
                             "total (the default), self, calls, p99, name, ..."},
            [OPTION_TOP] = {"top", 'n', "N", "keep the first N rows; in a tree, of each level"},
            [OPTION_TREE] = {"tree", 0, NULL, "show calls beneath those that made them"},
            [OPTION_FORMAT] = {"format", 'f', "FORMAT", "table (the default), json or csv"},
            {0},
        },
};

/* What a terminal shows of a flat table unless --top says otherwise. */
enum { TERMINAL_ROWS = 40 };

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV, FORMATS };

struct question {
    struct report_request request;
    enum column_id sort;
    uint64_t top;
    enum format format;
    bool wants_rows; /* rather than the first screen */
};

static bool parse_format(const char *value, enum format *format)
{
    static const char *const names[FORMATS] = {"table", "json", "csv"};
    for (*format = 0; *format < FORMATS; ++*format) {
        if (quantity_is_word(value, names[*format]))
            return true;
    }
    message("unknown format '%s'; --format takes table, json or csv", value);
    return false;
}

static bool take_option(struct question *question, int option)
{
    question->wants_rows |= option != OPTION_TOP && option != OPTION_FORMAT;
    if (option < SPAN_OPTIONS)
        return query_take_option(option, optarg, &question->request);
    switch (option) {
    case OPTION_SORT:
        return columns_parse_name(optarg, &question->sort);
    case OPTION_TOP:
        return query_parse_top(optarg, &question->top);
    case OPTION_TREE:
        question->request.by |= BY_PATH;
        return true;
    default:
        return parse_format(optarg, &question->format);
    }
}

static enum column_id usual_sort(const struct report_request *request)
{
    if (request->by & BY_TIME && !(request->by & BY_PATH))
        return COLUMN_TIME;
    if (request->by & BY_LOCK && column_is_of(COLUMN_WAIT, request->kind))
        return COLUMN_WAIT;
    return request->by & BY_PATH ? kinds[request->kind].tree_sort : kinds[request->kind].sort;
}

/* What the rows are, for a complaint about a column that they lack. */
static const char *rows_noun(const struct report_request *request)
{
    bool is_dated = request->kind == ROWS_CALLS && request_uses_history(request);
    return is_dated ? "a span or an interval" : kinds[request->kind].noun;
}

/* ", so add --heap" for a column that only other rows have. */
static struct figure remedy_for(enum column_id id, enum row_kind kind)
{
    struct figure remedy = {""};
    for (enum row_kind other = 0; kind == ROWS_CALLS && other < ROW_KINDS; other++) {
        if (!column_is_of(id, kind) && column_is_of(id, other))
            snprintf(remedy.text, sizeof remedy.text, ", so add %s", kinds[other].option);
    }
    return remedy;
}

static bool parse(struct question *question, int argc, char **argv)
{
    for (int option; (option = command_next_option(&syntax, argc, argv)) >= 0;) {
        if (!take_option(question, option))
            return false;
    }
    if (!query_check_history(&question->request))
        return false;
    if (question->request.rolls_up && question->request.by & BY_PATH) {
        message("--tree shows functions, which --per leaves out; use --by with it");
        return false;
    }
    const char *missing = where_missing_figure(&question->request);
    if (missing) {
        message("cannot use %s in --where: rows of %s have no such column", missing,
                rows_noun(&question->request));
        return false;
    }
    if (question->sort == COLUMN_IDS)
        question->sort = usual_sort(&question->request);
    /* Of other rows, the self time comes nearest. */
    if (question->sort == COLUMN_CPU && !columns_have_cpu(&question->request))
        question->sort = COLUMN_SELF;
    const struct column *sort = &columns[question->sort];
    if (!column_is_of(question->sort, question->request.kind) ||
        column_is_beyond_history(&question->request, question->sort)) {
        message("cannot sort by %s: rows of %s have no such column%s", sort->name,
                rows_noun(&question->request),
                remedy_for(question->sort, question->request.kind).text);
        return false;
    }
    if (sort->by && !(sort->by & question->request.by)) {
        message("cannot sort by %s: that column needs --by %s", sort->name,
                columns_dimension_name(sort->by));
        return false;
    }
    question->wants_rows |= question->format != FORMAT_TABLE;
    question->request.want = question->wants_rows ? WANT_ROWS : WANT_SITES;
    if (!question->wants_rows || question->format == FORMAT_JSON)
        question->request.want |= WANT_OVERVIEW | WANT_SLOWEST;
    if (question->format == FORMAT_JSON)
        question->request.want |= WANT_THREADS;
    return true;
}

static size_t terminal_rows(const struct question *question)
{
    bool is_flat = question->format == FORMAT_TABLE && !(question->request.by & BY_PATH);
    return is_flat && question->sort != COLUMN_TIME && !question->top && isatty(STDOUT_FILENO)
               ? TERMINAL_ROWS
               : 0;
}

static struct row_choice choice_of(const struct question *question)
{
    bool is_table = question->format == FORMAT_TABLE, is_tree = question->request.by & BY_PATH;
    return (struct row_choice){
        .sort = question->sort,
        .first = is_tree ? 0 : question->top ?: terminal_rows(question),
        .needs_subject = is_table && !is_tree && !question->request.only,
        .sums_sites = is_table,
    };
}

static void print(struct report *report, const struct question *question)
{
    struct summary_style style = {question->top, .colour = colour_wanted(STDOUT_FILENO),
                                  .advise = wrapper_hint_advise};
    struct text *out = query_stdout();
    if (question->wants_rows)
        style.top = choice_of(question).first;
    if (question->format == FORMAT_JSON)
        json_print(report, out);
    else if (question->format == FORMAT_CSV)
        csv_print(report, out);
    else if (question->wants_rows)
        table_print(report, &style, question->sort, out);
    else
        first_screen_print(report, &style, out);
    query_flush(out);
    if (question->format == FORMAT_CSV)
        query_mention_gaps(report);
}

int cmd_report(int argc, char **argv)
{
    struct question question = {.sort = COLUMN_IDS};
    if (!parse(&question, argc, argv))
        return EXIT_USAGE;
    struct row_choice choice = choice_of(&question);
    struct report *report = model_load(&(struct model_request){
        argv + optind, (size_t)(argc - optind), .report = question.request, .choice = &choice});
    if (!report)
        return EXIT_FAILURE;
    query_check_span(report);
    if (question.request.by & BY_PATH)
        tree_arrange(report, question.top);
    print(report, &question);
    int status = report->damaged ? EXIT_FAILURE : EXIT_SUCCESS;
    model_free(report);
    return status;
}
