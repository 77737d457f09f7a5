#include "common/screen/threads.h"

#include <string.h>

#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"

enum { SECTIONS = 4, SCREEN_ROWS = 16, SECTION_ROWS = 14, SHOWN_WAITS = 3 };
enum { NAME_ROOM = 44, SUBJECT_ROOM = 36 };

/* A thread with less than this fraction of the busiest one's time and calls gets no section. */
enum { QUIET_DIVISOR = 100 };

struct sections {
    const struct screen *screen;
    const struct thread_group *busiest, *titled;
    size_t count, most_sections;
    bool nested; /* some row's self time is not its total */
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
    return group->calls && (sections->screen->style.top || has_annotations(group) ||
                            thread_group_busy_ns(group) >=
                                thread_group_busy_ns(sections->busiest) / QUIET_DIVISOR ||
                            group->calls >= sections->busiest->calls / 10);
}

static bool is_part_of(const struct row *part, const struct row *whole)
{
    return part->key.group == whole->key.group && part->key.function == whole->key.function &&
           part->key.idle == whole->key.idle;
}

/* The calls on the file or lock that took most of a row's time, or NULL. Only a lock that was
 * waited for is news. */
static const struct row *main_part(const struct report *report, const struct row *whole)
{
    if (!(whole->key.function->flags & (OP_ON_FILE | OP_ON_LOCK)))
        return NULL;
    LIST_EACH (const struct row, row, &report->subjects.rows.entries) {
        if (!is_part_of(row, whole))
            continue;
        bool is_minor = row->counts.total_ns < whole->counts.total_ns / 2 ||
                        (!row->counts.total_ns && row->counts.calls < whole->counts.calls / 2);
        return !is_minor && (row->key.file || (row->key.lock && row->counts.contended)) ? row
                                                                                        : NULL;
    }
    return NULL;
}

static void add_subject(struct text *text, struct report *report, const struct row *part,
                        bool is_all)
{
    const struct row_key *key = &part->key;
    if (key->file && !strcmp(key->file, FOLDED_FILES)) {
        text_add(text, " on many files");
        return;
    }
    text_add(text, is_all ? " on " : " mostly on ");
    if (key->file)
        grid_add_tail(text, key->file, SUBJECT_ROOM);
    else
        grid_add_head(text, names_lock(&report->names, key->lock), 2 * SUBJECT_ROOM);
}

static const struct row *most_failed(const struct table *table)
{
    const struct row *most = NULL;
    LIST_EACH (const struct row, row, &table->rows.entries) {
        if (!most || row->counts.errors > most->counts.errors)
            most = row;
    }
    return most;
}

/* Groups the failed calls of a row: all of them, or those with `error` if that is not 0. */
static struct table failures_by(unsigned by, const struct report *report, const struct row *whole,
                                uint16_t error)
{
    struct table table = {.by = by};
    LIST_EACH (const struct row, row, &report->evidence.rows.entries) {
        if (is_part_of(row, whole) && row->counts.errors > row->counts.retries &&
            (!error || row->key.error == error))
            table_add(&table, report->pool, &row->key, &row->counts, false);
    }
    return table;
}

/* `named` is the subject that the label already names, or NULL. An error stands beside it only if
 * it happened there alone. Otherwise it gets a subject of its own. */
static void add_commonest_error(struct text *text, struct report *report, const struct row *whole,
                                const struct row *named)
{
    struct table errors = failures_by(BY_ERROR, report, whole, 0);
    const struct row *error = most_failed(&errors);
    if (!error)
        return;
    struct table subjects = failures_by(BY_FILE | BY_LOCK, report, whole, error->key.error);
    const struct row *worst = most_failed(&subjects);
    const char *others = errors.rows.entries.count > 1 ? ", ..." : "";
    bool is_all = subjects.rows.entries.count == 1;
    if (!named || !worst ||
        (is_all && worst->key.file == named->key.file && worst->key.lock == named->key.lock)) {
        text_format(text, " (%s%s)", ERROR_NAME(error->key.error), others);
        return;
    }
    text_format(text, "; %s", ERROR_NAME(error->key.error));
    if (worst->counts.errors > error->counts.errors / 2 && (worst->key.file || worst->key.lock))
        add_subject(text, report, worst, is_all);
    else
        text_add(text, is_all ? " elsewhere" : " on several");
    text_add(text, others);
}

static void add_label(struct text *text, struct report *report, const struct row *row)
{
    const struct function *function = row->key.function;
    TEXT_LOCAL(name, 4 * NAME_ROOM);
    phrase_function(&name, &report->names, function, NAME_ROOM);
    grid_add_head(text, name.bytes, 2 * NAME_ROOM);
    if (function_is_annotation(function) &&
        strcmp(function->name, function_class_name(function)) != 0)
        text_format(text, " [%s]", function_class_name(function));
    const struct row *part = main_part(report, row);
    if (part)
        add_subject(text, report, part, part->counts.calls == row->counts.calls);
    if (!row->key.idle && row->counts.errors > row->counts.retries)
        add_commonest_error(text, report, row, part);
}

static void print_titles(struct grid *grid)
{
    static const char titles[][8] = {"share", "calls", "total",  "self",  "mean",
                                     "p99",   "max",   "errors", "again", "bytes"};
    for (size_t i = 0; i < sizeof titles / sizeof *titles; i++)
        grid_cell(grid, GRID_TITLE, titles[i]);
    grid_cell(grid, GRID_TITLE | GRID_LEFT, "function");
    grid_end_row(grid);
}

static void print_row(const struct sections *sections, struct grid *grid, const struct row *row)
{
    const struct counts *counts = &row->counts;
    uint64_t failures = counts->errors - counts->retries;
    bool timed = counts->timed || counts->total_ns;
    grid_cell(grid, GRID_RIGHT,
              timed ? SHARE(counts->total_ns, row->key.group->lifetime_ns) : NULL);
    grid_cell(grid, GRID_RIGHT, COUNT(counts->calls));
    grid_cell(grid, GRID_RIGHT, screen_time(counts, counts->total_ns).text);
    grid_cell(grid, GRID_RIGHT,
              sections->nested ? screen_time(counts, counts->self_ns).text : NULL);
    grid_cell(grid, GRID_RIGHT, screen_time(counts, counts_mean_ns(counts)).text);
    grid_cell(grid, GRID_RIGHT, screen_time(counts, row_percentile(row, 990)).text);
    grid_cell(grid, GRID_RIGHT, screen_time(counts, counts->max_ns).text);
    grid_cell(grid, GRID_RIGHT, failures ? COUNT(failures) : NULL);
    grid_cell(grid, GRID_RIGHT, counts->retries ? COUNT(counts->retries) : NULL);
    grid_cell(grid, GRID_RIGHT, counts->bytes ? BYTES(counts->bytes) : NULL);
    TEXT_LOCAL(label, 512);
    if (grid_is_printing(grid))
        add_label(&label, sections->screen->report, row);
    grid_cell(grid, GRID_LEFT, label.size ? label.bytes : "?");
    grid_end_row(grid);
}

static void add_share(struct text *line, uint64_t part, uint64_t whole, const char *what)
{
    if (part > whole / 1000)
        text_format(line, ", %s %s", SHARE(part, whole), what);
}

static void print_heading(const struct screen *screen, const struct thread_group *group)
{
    TEXT_LOCAL(line, 512);
    phrase_group(&line, screen->report, group);
    text_format(&line, ": %s%s%s", group->end_is_guess ? "at least " : "",
                DURATION(group->lifetime_ns), group->threads > 1 ? " in all" : "");
    uint64_t whole = group->lifetime_ns, calls_ns = group->work_ns + group->idle_ns;
    uint64_t own_ns = whole > calls_ns ? whole - calls_ns : 0;
    /* A range that is started and stopped by its id has no children, whatever it spans. */
    uint64_t annotated_ns = group->annotated_ns < own_ns ? group->annotated_ns : own_ns;
    add_share(&line, annotated_ns, whole, "in annotated code");
    add_share(&line, group->work_ns, whole, "in calls");
    add_share(&line, group->idle_ns, whole, "waiting");
    if (screen->report->timing != TIMING_OFF)
        add_share(&line, own_ns - annotated_ns, whole, "elsewhere");
    screen_heading(screen, line.bytes);
}

static void print_waits(const struct screen *screen, const struct thread_group *group)
{
    TEXT_LOCAL(line, 1024);
    size_t count = 0;
    LIST_EACH (const struct row, row, &group->rows) {
        const struct counts *counts = &row->counts;
        if (!row->key.idle || (++count > SHOWN_WAITS && !screen->style.top))
            continue;
        text_add(&line, count > 1 ? ", " : "");
        add_label(&line, screen->report, row);
        if (counts->timed)
            text_format(&line, " %s", screen_time(counts, counts->total_ns).text);
        text_format(&line, " (%s call%s)", COUNT(counts->calls), plural(counts->calls));
    }
    if (count > SHOWN_WAITS && !screen->style.top)
        text_format(&line, " and %zu more", count - SHOWN_WAITS);
    if (count)
        grid_line(screen->out, "  waiting: %s", line.bytes);
}

struct remainder {
    uint64_t rows, calls, self_ns;
};

/* Returns the number of rows shown. */
static size_t print_rows(const struct sections *sections, struct grid *grid,
                         const struct thread_group *group, bool annotations, size_t most,
                         struct remainder *rest)
{
    size_t count = 0;
    LIST_EACH (const struct row, row, &group->rows) {
        if (row->key.idle || function_is_annotation(row->key.function) != annotations)
            continue;
        if (count < most) {
            print_row(sections, grid, row);
            count++;
            continue;
        }
        rest->rows++;
        rest->calls += row->counts.calls;
        rest->self_ns += row->counts.self_ns;
    }
    return count;
}

static bool has_work(const struct thread_group *group)
{
    LIST_EACH (const struct row, row, &group->rows) {
        if (!row->key.idle)
            return true;
    }
    return false;
}

/* The busiest thread gets a double share of the screen. */
static size_t rows_for(const struct sections *sections, const struct thread_group *group)
{
    size_t rows = screen_most(sections->screen, SCREEN_ROWS) *
                  (group == sections->busiest ? 2 : 1) / (sections->count + 1);
    return sections->screen->style.top ?: rows < SECTION_ROWS ? rows : SECTION_ROWS;
}

static void print_section(const struct sections *sections, struct grid *grid,
                          const struct thread_group *group)
{
    const struct screen *screen = sections->screen;
    if (grid_is_printing(grid))
        print_heading(screen, group);
    if (group == sections->titled)
        print_titles(grid);
    struct remainder rest = {0};
    size_t most = rows_for(sections, group);
    size_t scopes = print_rows(sections, grid, group, true, most + 1, &rest);
    print_rows(sections, grid, group, false, screen->style.top ? most : most - scopes / 2, &rest);
    if (!grid_is_printing(grid))
        return;
    if (rest.rows)
        grid_line(screen->out, "  and %s more: %s call%s%s%s", COUNT(rest.rows), COUNT(rest.calls),
                  plural(rest.calls), rest.self_ns ? ", " : "",
                  rest.self_ns ? SHARE(rest.self_ns, group->lifetime_ns) : "");
    print_waits(screen, group);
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
    text_format(text, "%s%.24s", list->count ? ", " : "", list->count < SECTIONS ? name : "...");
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
    uint64_t threads = 0, calls = 0;
    LIST_EACH (const struct thread_group, group, &screen->report->groups.entries) {
        if (!group->calls || (is_busy(sections, group) && ++busy <= sections->count))
            continue;
        threads += group->threads;
        calls += group->calls;
        bool by_program = !strcmp(group->name, "main") && screen->report->process_count > 1;
        list_once(&listed, &names, by_program ? group->program ?: "?" : group->name);
    }
    if (!threads)
        return;
    text_add(screen->out, "\n");
    grid_line(screen->out, "%s quieter thread%s (%s) made %s call%s", COUNT(threads),
              plural(threads), names.bytes, COUNT(calls), plural(calls));
}

static void plan(struct sections *sections)
{
    const struct report *report = sections->screen->report;
    LIST_EACH (const struct thread_group, group, &report->groups.entries) {
        if (!sections->busiest && group->calls)
            sections->busiest = group;
        if (!is_busy(sections, group) || sections->count == sections->most_sections)
            continue;
        sections->count++;
        if (!sections->titled && has_work(group))
            sections->titled = group;
        LIST_EACH (const struct row, row, &group->rows) {
            uint64_t total = row->counts.total_ns, self = row->counts.self_ns;
            sections->nested |= (total > self ? total - self : 0) > group->lifetime_ns / 50;
        }
    }
}

void screen_threads(const struct screen *screen)
{
    struct sections sections = {screen, .most_sections = screen_most_or_usual(screen, SECTIONS)};
    plan(&sections);
    for (struct grid grid = {screen->out, .indent = 2}; grid_pass(&grid);) {
        size_t shown = 0;
        LIST_EACH (const struct thread_group, group, &screen->report->groups.entries) {
            if (is_busy(&sections, group) && shown++ < sections.count)
                print_section(&sections, &grid, group);
        }
    }
    print_quiet(&sections);
}
