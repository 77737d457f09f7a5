#include "cli/output/compare/top.h"

#include <stdio.h>
#include <string.h>

#include "cli/model/heap_pool.h"
#include "cli/output/cell_memory.h"
#include "cli/output/compare/pair_text.h"
#include "cli/output/emit.h"
#include "common/query/phrase.h"
#include "common/query/rows.h"
#include "common/screen/grid.h"
#include "common/screen/heap.h"

enum { SHOWN_GAPS = 2, LINE_BYTES = 4096 };

const char *top_column_title(enum column_id id)
{
    static const char *const titles[COLUMN_IDS] = {[COLUMN_CALLS] = "calls/s",
                                                   [COLUMN_ERRORS] = "errors/s",
                                                   [COLUMN_BYTES] = "bytes/s",
                                                   [COLUMN_TEMPORARY] = "temporary/s"};
    return titles[id] ?: columns[id].title;
}

static double per_second(const struct top_view *view, uint64_t amount)
{
    return view->interval_ns ? (double)amount * 1e9 / (double)view->interval_ns : 0;
}

/* printf takes longer over one fraction than all else does over a row. */
static struct figure tenths_text(const char *before, double number, const char *after)
{
    uint64_t tenths = number < 1e18 ? (uint64_t)(10 * number + 0.5) : UINT64_MAX;
    struct figure figure;
    char *at = text_put_digits(stpcpy(figure.text, before), tenths / 10);
    *at++ = '.';
    *at++ = (char)('0' + tenths % 10);
    stpcpy(at, after);
    return figure;
}

static struct figure rate_text(double rate)
{
    return rate > 0 && rate < 9.95 ? tenths_text("", rate, "")
                                   : figure_count((uint64_t)(rate + 0.5));
}

/* "1,200 calls/s" or "180% CPU" */
static struct figure activity_of(const struct top_view *view)
{
    struct figure figure;
    if (view->report->request.kind == ROWS_CPU)
        snprintf(figure.text, sizeof figure.text, "%.0f%% CPU",
                 per_second(view, view->all.self_ns) / 1e7);
    else
        snprintf(figure.text, sizeof figure.text, "%.20s calls/s",
                 rate_text(per_second(view, view->all.calls)).text);
    return figure;
}

void top_print_summary(const struct top_view *view, struct text *out)
{
    static const char *const lives[] = {[LIFE_RUNNING] = "running for",
                                        [LIFE_EXITED] = "ended after",
                                        [LIFE_KILLED] = "killed after",
                                        [LIFE_ENDED] = "ended after"};
    const struct report *report = view->report;
    grid_line(out, "%s (pid %d) %s %s%s: %s over %s%s%s", report->program ?: "no program",
              report->pid, lives[report->life], report->end_is_guess ? "at least " : "",
              DURATION(report->elapsed_ns), activity_of(view).text,
              view->whole_run ? "the whole run" : "the last ",
              view->whole_run ? "" : DURATION(view->interval_ns),
              report->estimated ? "; ~ marks an estimate" : "");
    screen_heap_totals(&(struct screen){view->report, .out = out});
    if (report->deadlocks.count)
        grid_line(out, "deadlock: the threads marked ! wait for each other");
    const struct list *gaps = &report->gaps.entries;
    for (size_t i = 0; i < gaps->count && i < SHOWN_GAPS; i++) {
        TEXT_LOCAL(line, LINE_BYTES);
        phrase_gap(&line, gaps->items[i]);
        grid_line(out, "gap %zu of %zu: %s", i + 1, gaps->count, line.bytes);
    }
}

static inline void add_key(struct text *text, struct cell_memory *memory, const struct pair *pair,
                           enum column_id id)
{
    struct cell_key key = cell_key_of(id, 0, (uintptr_t)pair->keys[id]);
    const struct known_cell *known = cell_memory_find(memory, key);
    if (known) {
        emit_bytes(text, known->text, known->size);
        return;
    }
    TEXT_LOCAL(words, LINE_BYTES);
    pair_add_listed_key(&words, pair, id, "  ");
    text_add(text, cell_memory_keep(memory, key, words.bytes));
}

static void add_name(struct text *text, struct cell_memory *memory, const struct pair *pair)
{
    if (!strcmp(pair->keys[COLUMN_NAME], rows_all_functions.name)) {
        pair_add_label(text, pair, "  ");
        return;
    }
    text_add(text, pair->keys[COLUMN_NAME]);
    for (enum column_id id = COLUMN_NAME + 1; (int)id < KEY_COLUMNS; id++) {
        if (pair->keys[id])
            add_key(text, memory, pair, id);
    }
    if (pair->function->flags & OP_IDLE)
        text_add(text, "  (idle)");
}

static struct figure figure_of(const struct top_view *view, const struct pair *pair,
                               enum column_id id, uint64_t number)
{
    if (!number && id != COLUMN_CALLS)
        return (struct figure){""};
    if (columns[id].traits & IS_LEVEL)
        return pair_figure_text(pair, AFTER, id);
    if (columns[id].unit == UNIT_COUNT)
        return rate_text(per_second(view, number));
    if (columns[id].unit == UNIT_BYTES)
        return figure_bytes((uint64_t)per_second(view, number));
    if (id != COLUMN_TOTAL && id != COLUMN_SELF)
        return pair_figure_text(pair, AFTER, id);
    return tenths_text(pair->rows[AFTER].counts.estimated ? "~" : "",
                       per_second(view, number) / 1e7, "%");
}

struct top_line {
    const char *name;
    uint64_t rank;  /* the figure to sort by */
    uint32_t index; /* of its pair */
    bool is_last;   /* time spent idle would otherwise bury the work */
};

static bool goes_above(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct top_line *left = a, *right = b;
    if (left->is_last != right->is_last)
        return right->is_last;
    if (left->rank != right->rank)
        return left->rank > right->rank;
    return left->name != right->name && strverscmp(left->name, right->name) < 0;
}

static bool meets_filter(const struct top_view *view, struct cell_memory *memory,
                         const struct pair *pair)
{
    if (!*view->filter)
        return true;
    TEXT_LOCAL(name, LINE_BYTES);
    add_name(&name, memory, pair);
    return strcasestr(name.bytes, view->filter);
}

void top_arrange(struct top_view *view)
{
    heap_pool_free(&view->space);
    size_t count = interval_pair_count(view->interval);
    struct top_line *line = pool_take(&view->space, count * sizeof *line);
    view->lines = (struct list){.items = pool_take(&view->space, count * sizeof(void *))};
    view->all = (struct counts){0};
    bool by_share = view->sort == COLUMN_TOTAL || view->sort == COLUMN_SELF;
    struct cell_memory memory = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct pair *pair = interval_pair(view->interval, i, *view->filter);
        if (!pair)
            continue;
        counts_add(&view->all, &pair->rows[AFTER].counts);
        if (!meets_filter(view, &memory, pair))
            continue;
        *line =
            (struct top_line){pair->keys[COLUMN_NAME],
                              view->sort == COLUMN_NAME ? 0 : pair_figure(pair, AFTER, view->sort),
                              i, by_share && pair->function->flags & OP_IDLE};
        view->lines.items[view->lines.count++] = line++;
    }
    list_sort(&view->lines, &view->space, goes_above, NULL);
}

/* The titles are given as values, and wide, so that columns stay put from frame to frame. */
static void print_titles(struct grid *grid, const struct top_view *view)
{
    enum column_id sort = view->sort;
    for (const enum column_id *id = kind_of(view->report)->watched; *id != COLUMN_IDS; id++) {
        TEXT_LOCAL(title, 32);
        text_format(&title, "%s%s", *id == sort ? "*" : "",
                    *id == COLUMN_NAME ? pair_label_title(view->report) : top_column_title(*id));
        TEXT_LOCAL(wide, 32);
        text_format(&wide, "%*s", *id == COLUMN_CALLS ? 9 : 6, title.bytes);
        bool is_spare = (*id == COLUMN_P50 || *id == COLUMN_MAX) && *id != sort;
        grid_cell(grid,
                  *id == COLUMN_NAME ? GRID_LEFT
                  : is_spare         ? GRID_SPARE
                                     : GRID_RIGHT,
                  wide.bytes);
    }
    grid_end_row(grid);
}

static void print_row(struct grid *grid, const struct top_view *view, struct cell_memory *memory,
                      const struct pair *pair)
{
    uint32_t manner = cell_manner_of(&pair->rows[AFTER].counts);
    for (const enum column_id *id = kind_of(view->report)->watched; *id != COLUMN_NAME; id++) {
        struct cell_key key = cell_key_of(*id, manner, pair_figure(pair, AFTER, *id));
        const struct known_cell *known = cell_memory_find(memory, key);
        if (known)
            grid_plain_cell(grid, GRID_RIGHT, known->text, known->size);
        else
            grid_cell(grid, GRID_RIGHT,
                      cell_memory_keep(memory, key, figure_of(view, pair, *id, key.value).text));
    }
    TEXT_LOCAL(name, LINE_BYTES);
    add_name(&name, memory, pair);
    grid_cell(grid, GRID_LEFT, name.bytes);
    grid_end_row(grid);
}

size_t top_print_rows(const struct top_view *view, size_t first, size_t most, struct text *out)
{
    struct cell_memory memory = {0};
    for (struct grid grid = {.out = out}; grid_pass(&grid);) {
        print_titles(&grid, view);
        for (size_t i = first; i < view->lines.count && i - first < most && !grid.has_widths; i++) {
            const struct top_line *line = view->lines.items[i];
            print_row(&grid, view, &memory, interval_pair(view->interval, line->index, true));
        }
    }
    return view->lines.count;
}

/* Points each thread at its innermost call's place in the list. */
static void find_innermost(const struct list *unfinished)
{
    for (size_t i = 0; i < unfinished->count; i++)
        ((struct open_call *)unfinished->items[i])->call.thread->user = &unfinished->items[i];
}

/* The innermost call first, as that is what a narrow screen must keep. */
static void add_whereabouts(struct text *text, struct report *report, const struct thread *thread)
{
    void **innermost = thread->user;
    for (size_t i = innermost ? (size_t)(innermost - report->unfinished.items) + 1 : 0; i--;) {
        const struct open_call *open = report->unfinished.items[i];
        if (open->call.thread != thread || text->cut)
            break;
        if (text->size) {
            text_format(text, " < %s", open->call.function->name);
        } else {
            text_add(text, open->deadlocked ? "! " : "");
            phrase_open_call(text, &report->names, open);
        }
    }
    if (!text->size)
        text_add(text, "(no traced call)");
}

size_t top_print_threads(const struct top_view *view, size_t first, size_t most, struct text *out)
{
    size_t count = 0;
    find_innermost(&view->report->unfinished);
    for (struct grid grid = {.out = out}; grid_pass(&grid);) {
        grid_cell(&grid, GRID_RIGHT, "tid");
        grid_cell(&grid, GRID_LEFT, "thread");
        grid_cell(&grid, GRID_LEFT, "inside");
        grid_end_row(&grid);
        count = 0;
        LIST_EACH (const struct thread, thread, &view->report->threads) {
            if (thread->life == LIFE_EXITED)
                continue;
            TEXT_LOCAL(inside, LINE_BYTES);
            add_whereabouts(&inside, view->report, thread);
            if (!strcasestr(inside.bytes, view->filter) && !strcasestr(thread->name, view->filter))
                continue;
            if (count++ < first || count - first > most)
                continue;
            TEXT_LOCAL(tid, 16);
            text_format(&tid, "%d", thread->tid);
            grid_cell(&grid, GRID_RIGHT, tid.bytes);
            grid_cell(&grid, GRID_LEFT, thread->name);
            grid_cell(&grid, GRID_LEFT, inside.bytes);
            grid_end_row(&grid);
        }
    }
    return count;
}
