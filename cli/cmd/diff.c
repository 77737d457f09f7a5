/* cprof diff: what changed between two runs, and whether that is too much. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/cmd/query.h"
#include "cli/model/model.h"
#include "cli/output/compare/diff_json.h"
#include "cli/output/compare/diff_table.h"
#include "cli/output/compare/gate_option.h"
#include "cli/term/colour.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"

enum { OPTION_FAIL_ON = QUERY_OPTIONS, OPTION_TOP, OPTION_FORMAT };

/* As with diff(1), so that a CI job can tell a regression from a comparison that failed. */
enum { EXIT_REGRESSION = 1, EXIT_TROUBLE = EXIT_USAGE };

static const struct command_syntax syntax = {
    .usage = "[OPTIONS] OLD NEW",
    .about = "Show what changed between two profiles, or two folders of them. Rows are matched by\n"
             "name. A time counts as changed only when noise cannot explain the difference.\n\n"
             "--fail-on limits how much any row's calls, errors, bytes, total, self, mean, p50,\n"
             "p90, p99 or max may grow. The exit status is 1 past a limit, and 2 on trouble.\n",
    .options =
        (const struct command_option[]){
            QUERY_OPTION_LIST,
            [OPTION_FAIL_ON] = {"fail-on", 0, "LIMITS", "such as calls:+10%,errors:+0,p99:+25%"},
            [OPTION_TOP] = {"top", 'n', "N", "show the N largest changes (default: 30)"},
            [OPTION_FORMAT] = {"format", 'f', "FORMAT", "table (the default) or json"},
            {0},
        },
};

struct question {
    struct report_request request;
    struct gates gates;
    uint64_t top;
    bool json;
};

static bool take_option(struct question *question, int option)
{
    if (option < QUERY_OPTIONS)
        return query_take_option(option, optarg, &question->request);
    switch (option) {
    case OPTION_FAIL_ON:
        return gates_parse(&question->gates, optarg);
    case OPTION_TOP:
        return query_parse_top(optarg, &question->top);
    default:
        if ((question->json = quantity_is_word(optarg, "json")) ||
            quantity_is_word(optarg, "table"))
            return true;
        message("unknown format '%s'; --format takes table or json", optarg);
        return false;
    }
}

/* A gate that has nothing to judge must not pass. */
static bool can_judge(const struct gates *gates, const struct report *report)
{
    if (gates->count && !(report->table.rows.entries.count && kind_recorded(report))) {
        message("%s has no %s%s, so --fail-on has nothing to compare", report->path,
                kind_of(report)->noun,
                kind_recorded(report) ? " that match --only, --skip and --where" : "");
        return false;
    }
    for (size_t i = 0; i < gates->count; i++) {
        if (!column_is_of(gates->items[i].id, report->request.kind)) {
            message("rows of %s have no %s to compare", kind_of(report)->noun,
                    gate_figure_name(gates->items[i].id).text);
            return false;
        }
        if (columns[gates->items[i].id].unit == UNIT_NS && !kind_has_times(report)) {
            message("%s was recorded with --timing off, so it has no %s to compare", report->path,
                    gate_figure_name(gates->items[i].id).text);
            return false;
        }
    }
    return true;
}

static int compare(struct diff *diff, const struct question *question)
{
    diff_compare(diff, &question->gates);
    struct text *out = query_stdout();
    if (question->json)
        diff_print_json(diff, out);
    else
        diff_print_table(diff, question->top, colour_wanted(STDOUT_FILENO), out);
    query_flush(out);
    if (diff->reports[BEFORE]->damaged || diff->reports[AFTER]->damaged)
        return EXIT_TROUBLE;
    return diff->regressions.count ? EXIT_REGRESSION : EXIT_SUCCESS;
}

int cmd_diff(int argc, char **argv)
{
    struct question question = {.request.want = WANT_ROWS, .top = 30};
    for (int option; (option = command_next_option(&syntax, argc, argv)) >= 0;) {
        if (!take_option(&question, option))
            return EXIT_USAGE;
    }
    if (argc - optind != SIDES) {
        message("diff takes two profiles, OLD and NEW, and was given %d", argc - optind);
        return EXIT_USAGE;
    }
    struct diff diff = {0};
    bool ready = true;
    for (enum side side = 0; ready && side < SIDES; side++) {
        diff.reports[side] = model_load(
            &(struct model_request){argv + optind + side, 1, .report = question.request});
        ready = diff.reports[side] && can_judge(&question.gates, diff.reports[side]);
    }
    int status = ready ? compare(&diff, &question) : EXIT_TROUBLE;
    model_free(diff.reports[BEFORE]);
    model_free(diff.reports[AFTER]);
    return status;
}
