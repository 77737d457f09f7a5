#include "common/screen/threads.h"

#include <string.h>

#include "common/query/figures.h"
#include "common/query/overview/beneath.h"
#include "common/query/phrase.h"
#include "common/screen/fit.h"
#include "common/screen/grid.h"
#include "common/screen/labels.h"

enum { SECTIONS = 4, SCREEN_ROWS = 20, SECTION_ROWS = 14 };
enum { LABEL_ROOM = 54, LEAST_LABEL_ROOM = 32, THREAD_NAME_ROOM = 28 };

/* A thread with less than this fraction of the busiest one's time and calls gets no section. */
enum { QUIET_DIVISOR = 100 };

/* Fractions of a thread's working time. Less is worth no line, unless it is of calls; and more gets
 * the functions of a module that do not fit a line of their own. */
enum { SLIGHT_DIVISOR = 200, MODULE_DIVISOR = 20 };

struct sections {
    const struct screen *screen;
    const struct thread_group *busiest;
    size_t count;
    uint64_t active_ns; /* of their groups */
    bool nested;        /* some row's self time is not its total */
};

/* A row of a section: a line of the breakdown, or the sum of those that are left out. */
struct entry {
    const struct module *module; /* of the code that it sums; the key */
    const struct breakdown_line *line;
    uint64_t ns, lines, calls;
};

static bool has_annotations(const struct thread_group *group)
{
    LIST_EACH (const struct row, row, &group->rows) {
        if (function_is_annotation(row->key.function))
            return true;
    }
    return false;
}

static bool is_busy(const struct sections *sections, const struct thread_group *group)
{
    const struct thread_group *busiest = sections->busiest;
    if (!group->breakdown || !(group->calls || group->cpu_ns))
        return false;
    return sections->screen->style.top || has_annotations(group) ||
           thread_group_active_ns(group) >= thread_group_active_ns(busiest) / QUIET_DIVISOR ||
           (group->calls && group->calls >= busiest->calls / 10 &&
            (busiest->calls >= QUIET_DIVISOR || group->idle_ns < group->lifetime_ns / 2));
}

static void print_titles(struct grid *grid)
{
    static const char titles[][8] = {"share", "calls", "time",   "total", "mean",
                                     "p99",   "max",   "errors", "again", "bytes"};
    for (size_t i = 0; i < sizeof titles / sizeof *titles; i++)
        grid_cell(grid, GRID_TITLE, titles[i]);
    grid_cell(grid, GRID_TITLE | GRID_LEFT, "what");
    grid_end_row(grid);
}

/* A duration includes any wait for a CPU, so it is left out where that could pass for the call. */
static struct figure duration_of(const struct row *row, uint64_t ns)
{
    enum { TIME_SLICE_NS = 500000 };
    bool sleeps = row->key.idle || (row->key.function->flags & (OP_ON_FILE | OP_ON_LOCK) &&
                                    row->queued_ns <= row->counts.self_ns / 2);
    uint64_t queued_ns =
        function_never_sleeps(row->key.function) ? row->key.group->runnable_ns : row->queued_ns;
    bool is_suspect = ns >= TIME_SLICE_NS && queued_ns >= ns / 4 && !sleeps;
    return is_suspect ? (struct figure){""} : screen_time(&row->counts, ns);
}

static void print_figures(const struct sections *sections, struct grid *grid, const struct row *row)
{
    const struct counts *counts = &row->counts;
    uint64_t failures = counts->errors - counts->retries;
    uint64_t mean_ns = part_of(counts_mean_ns(counts), excess_of(counts->total_ns, row->queued_ns),
                               counts->total_ns);
    bool is_nested = sections->nested && counts->total_ns > counts->self_ns + counts->self_ns / 50;
    bool is_call = row->key.function, is_typical = counts_have_typical_times(counts);
    grid_cell(grid, GRID_ASIDE, is_nested ? screen_time(counts, counts->total_ns).text : NULL);
    grid_cell(grid, GRID_MINOR, is_typical ? screen_time(counts, mean_ns).text : NULL);
    grid_cell(grid, GRID_SPARE,
              is_call && is_typical ? duration_of(row, row_percentile(row, 990)).text : NULL);
    grid_cell(grid, GRID_ASIDE, is_call ? duration_of(row, counts->max_ns).text : NULL);
    grid_cell(grid, GRID_RIGHT, failures ? COUNT(failures) : NULL);
    grid_cell(grid, GRID_SPARE, counts->retries ? COUNT(counts->retries) : NULL);
    grid_cell(grid, GRID_ASIDE, counts->bytes ? BYTES(counts->bytes) : NULL);
}

static void print_entry(const struct sections *sections, struct grid *grid,
                        const struct thread_group *group, const struct entry *entry)
{
    static const struct row none;
    const struct row *row = entry->line && entry->line->row ? entry->line->row : &none;
    bool timed = entry->ns || row->counts.timed;
    grid_cell(grid, GRID_RIGHT, timed ? SHARE(entry->ns, group->lifetime_ns) : NULL);
    struct figure calls = entry->line ? screen_count(&row->counts, entry->calls)
                                      : screen_all_calls(sections->screen->report, entry->calls);
    grid_cell(grid, GRID_RIGHT, entry->calls ? calls.text : NULL);
    grid_cell(
        grid, GRID_RIGHT,
        screen_time(&(struct counts){.timed = timed, .estimated = row->counts.estimated}, entry->ns)
            .text);
    print_figures(sections, grid, row);
    TEXT_LOCAL(label, 1024);
    if (entry->line)
        label_line(&label, sections->screen->report, group, entry->line, grid_room(grid));
    else if (entry->module)
        text_format(&label, "CPU: %s other function%s in %s", COUNT(entry->lines),
                    plural(entry->lines), entry->module->name);
    else
        text_format(&label, "and %s more", COUNT(entry->lines));
    grid_cell(grid, GRID_LEFT, label.bytes);
    grid_end_row(grid);
    const struct code_use *code = entry->line && !entry->line->row ? entry->line->code : NULL;
    if (code && code->frame && code->function->address && !code->function->has_symbol)
        names_weigh_missing(&sections->screen->report->names, code->function->module, entry->ns);
}

static void print_heading(const struct screen *screen, const struct thread_group *group)
{
    TEXT_LOCAL(line, 512);
    phrase_group(&line, screen->report, group);
    text_format(&line, ": %s%s%s", group->end_is_guess ? "at least " : "",
                DURATION(group->lifetime_ns), group->threads > 1 ? " in all" : "");
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KINDS; kind++) {
        uint64_t ns = group->breakdown->ns[kind];
        if (ns > group->lifetime_ns / 500 &&
            (group->has_totals || screen->report->timing != TIMING_OFF))
            text_format(&line, ", %s %s", SHARE(ns, group->lifetime_ns), label_kind(kind));
    }
    screen_heading(screen, line.bytes);
}

/* Half of the rows are shared evenly, and half by how busy each thread was. */
static size_t rows_for(const struct sections *sections, const struct thread_group *group)
{
    size_t all = screen_most(sections->screen, SCREEN_ROWS);
    size_t rows = (all / sections->count +
                   part_of(all, thread_group_active_ns(group), sections->active_ns) + 1) /
                  2;
    return sections->screen->style.top ?: least_of(rows, SECTION_ROWS) ?: 1;
}

/* What the user marked or chose is worth showing for the time of all that is inside it. */
static uint64_t worth_of(const struct breakdown_line *line)
{
    const struct function *function = line->row ? line->row->key.function : NULL;
    bool is_users = function && (function_is_annotation(function) || function_is_chosen(function));
    return is_users ? line->row->counts.total_ns : line->ns;
}

static bool is_worth_more(const void *a, const void *b, const void *context)
{
    (void)context;
    return worth_of(a) > worth_of(b);
}

static void add_to_entry(struct entry *sum, const struct entry *part)
{
    sum->ns += part->ns;
    sum->lines += part->lines;
    sum->calls += part->calls;
}

static bool is_longer(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct entry *)a)->ns > ((const struct entry *)b)->ns;
}

/* Lists the entries to show, longest first, and sums what they leave out in *rest. */
static struct list choose_entries(const struct sections *sections, const struct thread_group *group,
                                  struct entry *rest)
{
    struct pool *pool = sections->screen->report->pool;
    struct list shown = {0}, lines = {0};
    struct map modules = {0};
    uint64_t busy_ns = breakdown_working_ns(group->breakdown);
    /* However long the code runs, some calls are shown. */
    size_t most = rows_for(sections, group),
           code_left = most - least_of(most / 4, group->rows.count);
    LIST_EACH (const struct breakdown_line, line, &group->breakdown->lines)
        list_add(&lines, pool, line);
    list_sort(&lines, pool, is_worth_more, NULL);
    LIST_EACH (const struct breakdown_line, line, &lines) {
        struct entry entry = {NULL, line, line->ns, 1, line->row ? line->row->counts.calls : 0},
                     *to;
        const struct module *module =
            !line->row && line->code ? line->code->function->module : NULL;
        bool fits = shown.count < most &&
                    (line->row || (code_left && line->ns >= busy_ns / SLIGHT_DIVISOR));
        code_left -= fits && !line->row;
        if (fits && (to = list_add_new(&shown, pool, sizeof *to)))
            *to = entry;
        else if (module && (to = map_get(&modules, pool, &module, sizeof(void *), sizeof *to)))
            add_to_entry(to, &entry);
        else
            add_to_entry(rest, &entry);
    }
    list_sort(&modules.entries, pool, is_longer, NULL);
    LIST_EACH (const struct entry, sum, &modules.entries) {
        if (sum->ns < busy_ns / MODULE_DIVISOR || shown.count > most + most / 4 ||
            !list_add(&shown, pool, sum))
            add_to_entry(rest, sum);
    }
    list_sort(&shown, pool, is_longer, NULL);
    return shown;
}

static void print_section(const struct sections *sections, struct grid *grid,
                          const struct thread_group *group)
{
    if (grid_is_printing(grid))
        print_heading(sections->screen, group);
    if (group == sections->busiest)
        print_titles(grid);
    struct entry rest = {0};
    struct list shown = choose_entries(sections, group, &rest);
    LIST_EACH (const struct entry, entry, &shown)
        print_entry(sections, grid, group, entry);
    if (rest.calls || rest.ns >= group->lifetime_ns / 1000 + 1)
        print_entry(sections, grid, group, &rest);
}

struct name_list {
    const char *names[SECTIONS];
    size_t count; /* one more than fit, when some were left out */
};

static void list_once(struct name_list *list, struct text *text, const char *name)
{
    for (size_t i = 0; i < list->count && i < SECTIONS; i++) {
        if (!strcmp(list->names[i], name))
            return;
    }
    if (list->count > SECTIONS)
        return;
    text_add(text, list->count ? ", " : "");
    fit_start(text, list->count < SECTIONS ? name : "...", THREAD_NAME_ROOM);
    if (list->count < SECTIONS)
        list->names[list->count] = name;
    list->count++;
}

static void print_quiet(const struct sections *sections)
{
    const struct screen *screen = sections->screen;
    TEXT_LOCAL(names, 256);
    struct name_list listed = {0};
    size_t busy = 0;
    uint64_t threads = 0, calls = 0, cpu_ns = 0;
    LIST_EACH (const struct thread_group, group, &screen->report->groups.entries) {
        if (is_busy(sections, group) && ++busy <= sections->count)
            continue;
        threads += group->threads;
        calls += group->calls;
        cpu_ns += group->cpu_ns;
        bool by_program = !strcmp(group->name, "main") && screen->report->process_count > 1;
        list_once(&listed, &names, by_program ? group->program ?: "?" : group->name);
    }
    if (!threads || !(sections->count || calls))
        return;
    screen_space(screen);
    screen_text(screen, NULL, "%s quieter thread%s (%s) made %s call%s%s%s", COUNT(threads),
                plural(threads), names.bytes, screen_all_calls(screen->report, calls).text,
                plural(calls), cpu_ns ? ", on a CPU for " : "", cpu_ns ? DURATION(cpu_ns) : "");
}

static void plan(struct sections *sections)
{
    const struct report *report = sections->screen->report;
    size_t most = screen_most_or_usual(sections->screen, SECTIONS);
    LIST_EACH (const struct thread_group, group, &report->groups.entries) {
        if (!sections->busiest && (group->calls || group->cpu_ns))
            sections->busiest = group;
        if (!is_busy(sections, group) || sections->count == most)
            continue;
        sections->count++;
        sections->active_ns += thread_group_active_ns(group);
        LIST_EACH (const struct row, row, &group->rows)
            sections->nested |=
                excess_of(row->counts.total_ns, row->counts.self_ns) > group->lifetime_ns / 50;
    }
}

void screen_threads(const struct screen *screen)
{
    struct sections sections = {.screen = screen};
    plan(&sections);
    struct grid grid = screen_grid(screen);
    grid.readable_name = LABEL_ROOM;
    grid.least_name = LEAST_LABEL_ROOM;
    while (grid_pass(&grid)) {
        size_t shown = 0;
        LIST_EACH (const struct thread_group, group, &screen->report->groups.entries) {
            if (is_busy(&sections, group) && shown++ < sections.count)
                print_section(&sections, &grid, group);
        }
    }
    print_quiet(&sections);
}
