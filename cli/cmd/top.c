/* cprof top: a running program's rates, and what each thread is inside. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/cmd/query.h"
#include "cli/cmd/top_screen.h"
#include "cli/model/symbols.h"
#include "cli/output/column_options.h"
#include "cli/term/colour.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"

enum { OPTION_INTERVAL = QUERY_OPTIONS, OPTION_SORT, OPTION_BATCH, OPTION_COUNT };

#define SECOND_NS UINT64_C(1000000000)

static const struct command_syntax syntax = {
    .usage = "[OPTIONS] [PROFILE...]",
    .about = "Watch a running program: rates and percentiles for the last interval, and what each\n"
             "thread is inside. No profile means the newest. It only reads, so the program never\n"
             "waits for it.\n\n"
             "Keys: s sorts, g changes the grouping, / filters, p pauses, t lists every thread,\n"
             "a shows the whole run, the up and down arrows scroll, and q quits.\n",
    .options =
        (const struct command_option[]){
            QUERY_OPTION_LIST,
            [OPTION_INTERVAL] = {"interval", 'd', "DURATION", "between readings (default: 1s)"},
            [OPTION_SORT] = {"sort", 's', "COLUMN", "total (the default), self, calls, p99, ..."},
            [OPTION_BATCH] = {"batch", 0, NULL, "print plain frames, as without a terminal"},
            [OPTION_COUNT] = {"count", 'c', "N", "print N plain frames, then stop"},
            {0},
        },
};

struct order {
    struct watch watch;
    const char *sort;
    bool batch;
    uint64_t frames;
};

static bool parse_interval(const char *value, uint64_t *ns)
{
    TEXT_LOCAL(seconds, 64);
    text_format(&seconds, "%ss", value);
    if ((quantity_ns(value, ns) || quantity_ns(seconds.bytes, ns)) && *ns >= SECOND_NS / 100 &&
        *ns <= 86400 * SECOND_NS)
        return true;
    message("bad value '%s'; --interval takes a duration from 10ms to a day, such as 500ms or 2s",
            value);
    return false;
}

/* Once the kind of rows is known. */
static bool parse_sort(const char *value, const struct kind *kind, enum column_id *sort)
{
    *sort = kind == &kinds[ROWS_HEAP] ? COLUMN_LIVE : kind->sort;
    if (!value)
        return true;
    for (const enum column_id *id = kind->watched; *id != COLUMN_IDS; id++) {
        *sort = *id;
        if (quantity_is_word(value, top_column_title(*id)))
            return true;
    }
    if (!columns_parse_name(value, sort))
        return false;
    *sort = *sort == COLUMN_CPU ? COLUMN_SELF : *sort;
    TEXT_LOCAL(known, 256);
    for (const enum column_id *id = kind->watched; *id != COLUMN_IDS; id++) {
        if (*id == *sort)
            return true;
        if (*id != COLUMN_NAME)
            text_format(&known, "%s%s", known.size ? ", " : "", columns[*id].title);
    }
    message("top does not show %s; --sort takes %s or name", columns[*sort].name, known.bytes);
    return false;
}

static bool is_of_present(const struct report_request *request)
{
    if (request_uses_history(request))
        message("top shows the latest interval; 'cprof report --by time' has the earlier ones");
    return !request_uses_history(request);
}

static bool take_option(struct order *order, int option)
{
    struct watch *watch = &order->watch;
    if (option < QUERY_OPTIONS)
        return query_take_option(option, optarg, &watch->request.report) &&
               is_of_present(&watch->request.report);
    switch (option) {
    case OPTION_INTERVAL:
        return parse_interval(optarg, &watch->period_ns);
    case OPTION_SORT:
        order->sort = optarg;
        return true;
    case OPTION_BATCH:
        return order->batch = true;
    default:
        if (quantity_count(optarg, &order->frames) && order->frames)
            return order->batch = true;
        message("bad value '%s'; --count takes a number of frames, at least 1", optarg);
        return false;
    }
}

static int print_frames(struct watch *watch, uint64_t frames)
{
    struct text *out = query_stdout();
    do {
        struct timespec due = {(time_t)(watch->due_ns / SECOND_NS), watch->due_ns % SECOND_NS};
        if (watch->view.report->life == LIFE_RUNNING) {
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
            if (!watch_read(watch))
                return EXIT_FAILURE;
        }
        top_print_summary(&watch->view, out);
        if (watch->view.report->life != LIFE_EXITED)
            top_print_threads(&watch->view, 0, SIZE_MAX, out);
        top_print_rows(&watch->view, 0, SIZE_MAX, out);
        text_add(out, "\n");
        query_flush(out);
    } while (!fflush(stdout) && watch->view.report->life == LIFE_RUNNING && --frames);
    return watch->view.report->damaged ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_top(int argc, char **argv)
{
    struct order order = {
        .watch = {.request.report.want = WANT_ROWS | WANT_THREADS | WANT_RETURNED_ONLY,
                  .period_ns = SECOND_NS,
                  .view = {.filter = ""}},
        .batch = !isatty(STDIN_FILENO) || !colour_terminal(STDOUT_FILENO),
        .frames = UINT64_MAX,
    };
    for (int option; (option = command_next_option(&syntax, argc, argv)) >= 0;) {
        if (!take_option(&order, option))
            return EXIT_USAGE;
    }
    struct watch *watch = &order.watch;
    if (!parse_sort(order.sort, &kinds[watch->request.report.kind], &watch->view.sort))
        return EXIT_USAGE;
    if (!query_fix_source(&watch->request, argc - optind, argv + optind))
        return EXIT_FAILURE;
    int status = !watch_read(watch) ? EXIT_FAILURE
                 : order.batch      ? print_frames(watch, order.frames)
                                    : top_screen_run(watch);
    watch_end(watch);
    symbols_destroy(watch->request.symbols);
    return status;
}
