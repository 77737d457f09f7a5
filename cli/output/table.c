#include "cli/output/table.h"

#include "cli/output/cell_memory.h"
#include "cli/output/stack_label.h"
#include "cli/output/time/span_option.h"
#include "cli/output/where_option.h"
#include "common/query/kinds.h"
#include "common/query/phrase.h"
#include "common/query/time/moment.h"
#include "common/screen/grid.h"
#include "common/screen/heap.h"
#include "common/screen/screen.h"
#include "common/screen/wrapper_hint.h"

/* Deeper rows give their depth as a number. */
enum { DEEPEST_INDENT = 24 };

enum { NAME_ROOM = 56, STACK_ROOM = 72, SHOWN_GAPS = 10, SHOWN_REMEDIES = 3 };

_Static_assert(COLUMN_IDS < 64, "a bit for each column");

/* The columns in the order in which they are shown. */
struct layout {
    struct report *report;
    enum column_id ids[COLUMN_IDS];
    size_t count;
};

static bool is_blank(struct report *report, enum column_id id)
{
    if (!(columns[id].traits & IS_OPTIONAL))
        return false;
    TABLE_EACH (row, &report->table) {
        if (!column_cell(report, row, id).is_null)
            return false;
    }
    return true;
}

static struct layout lay_out(struct report *report)
{
    struct layout layout = {.report = report};
    for (enum slot slot = 0; slot != SLOT_NONE; slot++) {
        for (enum column_id id = 0; id < COLUMN_IDS; id++) {
            if (columns[id].slot == slot && column_is_present(report, id) && !is_blank(report, id))
                layout.ids[layout.count++] = id;
        }
    }
    /* The share is of the figure beside it. */
    if (report->request.kind == ROWS_CPU && !(report->request.by & BY_PATH)) {
        enum column_id *first = layout.ids;
        while (columns[*first].slot == SLOT_WHEN)
            first++;
        first[0] = COLUMN_SELF;
        first[1] = COLUMN_TOTAL;
    }
    return layout;
}

static unsigned alignment_of(enum column_id id)
{
    return unit_is_text(columns[id].unit) ? GRID_LEFT : GRID_RIGHT;
}

/* Which columns give way on a narrow screen: figures, then what only describes a site. */
static unsigned rank_of(const struct report *report, enum column_id id, enum column_id sort)
{
    static const unsigned char ranks[COLUMN_IDS] = {
        [COLUMN_MEAN] = GRID_SPARE,       [COLUMN_P50] = GRID_SPARE,
        [COLUMN_RETRIES] = GRID_SPARE,    [COLUMN_RANK_MIN] = GRID_SPARE,
        [COLUMN_RANK_MEAN] = GRID_SPARE,  [COLUMN_SELF] = GRID_MINOR,
        [COLUMN_P99] = GRID_MINOR,        [COLUMN_MAX] = GRID_MINOR,
        [COLUMN_SPAN] = GRID_MINOR,       [COLUMN_CONTENDED] = GRID_MINOR,
        [COLUMN_USUAL_SIZE] = GRID_SPARE, [COLUMN_MOST_SIZE] = GRID_SPARE,
        [COLUMN_BLOCKS] = GRID_MINOR,     [COLUMN_MODULE] = GRID_ASIDE,
        [COLUMN_VIA] = GRID_ASIDE,        [COLUMN_SOURCE] = GRID_LAST};
    if (id == COLUMN_MODULE && (report->request.by & (BY_SITE | BY_MODULE)) != BY_SITE)
        return 0;
    if (id == sort)
        return 0;
    /* The stack repeats the site. */
    if (report->request.by & BY_STACK && columns[id].by & BY_SITE)
        return GRID_SPARE;
    /* Of a block, the line matters more than the allocator's function. */
    if (report->request.kind == ROWS_HEAP && !(report->request.by & BY_PATH)) {
        if (id == COLUMN_MODULE)
            return GRID_SPARE;
        if (id == COLUMN_BYTES || id == COLUMN_NAME)
            return GRID_ASIDE;
    }
    return ranks[id];
}

static struct figure figure_of(const struct row *row, enum column_id id, uint64_t number)
{
    struct figure figure = {""};
    if (column_is_typical_time(id) && !counts_have_typical_times(&row->counts))
        return figure;
    if (columns[id].unit == UNIT_ID)
        *text_put_digits(figure.text, number) = '\0';
    else if (id == COLUMN_CPU && number)
        figure = figure_duration(number); /* the kernel's, and so never an estimate */
    else if (columns[id].unit == UNIT_NS && (number || !columns[id].by))
        figure = screen_time(&row->counts, number);
    else if (id == COLUMN_CALLS)
        figure = screen_count(&row->counts, number);
    else if (number)
        figure = columns[id].unit == UNIT_BYTES ? figure_bytes(number) : figure_count(number);
    return figure;
}

static void add_name(struct text *text, const struct layout *layout, const struct row *row)
{
    uint64_t depth = row->key.path ? row->key.path->depth : 0;
    text_repeat(text, ' ', 2 * least_of(depth, DEEPEST_INDENT));
    if (depth > DEEPEST_INDENT)
        text_format(text, "[%lu] ", depth);
    bool is_last = layout->ids[layout->count - 1] == COLUMN_NAME;
    if (layout->report->request.kind == ROWS_CPU)
        phrase_site(text, row->key.function->name);
    else
        phrase_function(text, &layout->report->names, row->key.function,
                        is_last ? SIZE_MAX : NAME_ROOM);
}

/* What it reads of the row must be in key_of(). The result may be in `text`. */
static const char *text_of(struct text *text, const struct layout *layout, const struct row *row,
                           enum column_id id, struct cell cell)
{
    struct report *report = layout->report;
    if (id == COLUMN_NAME)
        add_name(text, layout, row);
    else if (id == COLUMN_TIME)
        moment_write_boundary(text, report, cell.number);
    else if (id == COLUMN_SPAN)
        text_add(text, DURATION(cell.number));
    else if ((id == COLUMN_SITE || id == COLUMN_VIA) && cell.text)
        phrase_site(text, cell.text);
    else if (id == COLUMN_STACK && cell.text && grid_screen_width())
        stack_label_add(text, &report->names, row->key.stack);
    else if (cell.is_null || cell.text)
        return cell.text ?: "";
    else if (report->request.kind == ROWS_HEAP && cell.number && columns[id].unit != UNIT_ID)
        text_add(text,
                 screen_estimate(figure_of(row, id, cell.number), row->counts.estimated).text);
    else
        text_add(text, figure_of(row, id, cell.number).text);
    return text->bytes;
}

static struct cell_key key_of(const struct row *row, uint32_t manner, enum column_id id,
                              struct cell cell)
{
    if (id == COLUMN_NAME)
        return cell_key_of(id, row->key.path ? (uint32_t)row->key.path->depth : 0,
                           (uintptr_t)row->key.function);
    if (id == COLUMN_STACK)
        return cell_key_of(id, 0, (uintptr_t)row->key.stack);
    return cell_key_of(id, manner << 1 | cell.is_null, (uintptr_t)cell.text ?: cell.number);
}

static struct cell shown_cell(struct report *report, const struct row *row, enum column_id id)
{
    struct cell cell = column_cell(report, row, id);
    if (id == COLUMN_SITE && report->request.kind == ROWS_CPU && row->key.function &&
        row->key.site == row->key.function->name)
        cell = (struct cell){.is_null = true};
    if (id == COLUMN_ERRORS)
        cell.number -= row->counts.retries;
    return cell;
}

/* Calls are a share of their thread's life. Code is one of the run's CPU time: in a tree with what
 * it calls, else without. Blocks are one of the peak. */
static struct figure share_of(const struct report *report, const struct row *row)
{
    const struct counts *counts = &row->counts;
    if (report->request.kind == ROWS_CPU)
        return figure_share(row->key.path ? counts->total_ns : counts->self_ns,
                            report_cpu_ns(report));
    if (report->request.kind == ROWS_HEAP)
        return figure_share(counts->heap.peak_bytes, report->holdings.heap.peak_bytes);
    bool has_share =
        report->request.by & BY_THREAD && counts->timed && !request_uses_history(&report->request);
    return has_share ? figure_share(counts->total_ns, row->lifetime_ns) : (struct figure){""};
}

static void print_cell(struct grid *grid, const struct layout *layout, struct cell_memory *memory,
                       const struct row *row, uint32_t manner, enum column_id id)
{
    struct cell cell = shown_cell(layout->report, row, id);
    unsigned how = cell.text ? GRID_LEFT : GRID_RIGHT;
    struct cell_key key = key_of(row, manner, id, cell);
    const struct known_cell *known = cell_memory_find(memory, key);
    if (known) {
        grid_plain_cell(grid, how, known->text, known->size);
        return;
    }
    TEXT_LOCAL(text, 8192);
    grid_cell(grid, how, cell_memory_keep(memory, key, text_of(&text, layout, row, id, cell)));
}

/* The share is the grid's first column, and the layout's follow. */
static void print_row(struct grid *grid, const struct layout *layout, struct cell_memory *memory,
                      const struct row *row)
{
    uint32_t manner = cell_manner_of(&row->counts);
    uint64_t wanted = grid_wanted_columns(grid);
    if (wanted & 1)
        grid_cell(grid, GRID_RIGHT, share_of(layout->report, row).text);
    for (wanted = wanted >> 1 & ((UINT64_C(1) << layout->count) - 1); wanted;
         wanted &= wanted - 1) {
        unsigned i = (unsigned)__builtin_ctzll(wanted);
        grid_go_to(grid, i + 1);
        print_cell(grid, layout, memory, row, manner, layout->ids[i]);
    }
    grid_end_row(grid);
}

static void print_rows(struct report *report, size_t count, enum column_id sort, struct text *out)
{
    struct layout layout = lay_out(report);
    struct cell_memory memory = {0};
    size_t readable_name = report->request.by & BY_STACK ? STACK_ROOM : 0;
    for (struct grid grid = {.out = out, .readable_name = readable_name}; grid_pass(&grid);) {
        grid_cell(&grid, GRID_TITLE, "share");
        for (size_t i = 0; i < layout.count; i++)
            grid_cell(&grid,
                      GRID_TITLE | alignment_of(layout.ids[i]) |
                          rank_of(report, layout.ids[i], sort),
                      columns[layout.ids[i]].title);
        grid_end_row(&grid);
        for (size_t i = 0; i < count; i++)
            print_row(&grid, &layout, &memory, table_row(&report->table, i));
    }
}

static void print_no_match(const struct report *report, struct text *out)
{
    grid_line(out, "No %s match the question", kind_of(report)->noun);
    const struct report_request *request = &report->request;
    where_print_hints(report, out);
    if (request->kind != ROWS_CALLS || request->filter || request->span)
        return;
    if (request->only && !request->skip) {
        TEXT_LOCAL(patterns, 1024);
        TEXT_LOCAL(word, 2048);
        text_append(&patterns, request->only, strlen(request->only) - strlen(","));
        phrase_shell_word(&word, patterns.bytes);
        grid_line(out, "If the run did not trace them: cprof run -t %s", word.bytes);
    } else if (request->by & BY_STACK) {
        grid_line(out, "To keep stacks: cprof run --stacks 1ms, or --stacks 0 for every call");
    }
}

/* Whether a row might read better with the names of a module, or of generated code. */
static bool may_lack_names(struct report *report, const struct row *row, const char *subject)
{
    bool has_frames = row->key.stack || (row->key.path && report->request.kind != ROWS_CALLS);
    bool is_code = row->key.site || (report->request.kind == ROWS_CPU && !report->request.rolls_up);
    if (has_frames || (is_code && (!row->key.module || !strcmp(row->key.module, subject))))
        return true;
    return strstr(row->key.via ?: "", subject) ||
           strstr(column_text(report, row, COLUMN_LOCK) ?: "", subject);
}

/* Names are also looked up for rows that are filtered out or not shown. */
static void forget_unseen_missing_names(struct report *report, size_t shown)
{
    struct list *all = &report->names.missing.entries;
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct missing_names *missing = all->items[i];
        bool is_seen = false;
        for (size_t row = 0; row < shown && !is_seen; row++)
            is_seen = may_lack_names(report, table_row(&report->table, row), missing->subject);
        if (is_seen)
            all->items[kept++] = missing;
    }
    all->count = kept;
}

void table_print(struct report *report, const struct summary_style *style, enum column_id sort,
                 struct text *out)
{
    struct screen screen = {report, *style, .out = out};
    size_t shown = report->table.rows.entries.count, count = shown + report->table.omitted;
    const struct kind *kind = kind_of(report);
    if (report->request.span && report->span.since_ns < report->span.until_ns) {
        TEXT_LOCAL(title, 256);
        span_describe(&title, report);
        grid_line(out, "%s", title.bytes);
    }
    if (count)
        print_rows(report, shown, sort, out);
    if (!kind_recorded(report))
        grid_line(out, "No %s were recorded%s%s", kind->noun, kind->remedy ? ": " : "",
                  kind->remedy ?: "");
    else if (!count)
        print_no_match(report, out);
    if (shown < count)
        grid_line(out, "and %s more row%s (--top N shows more)", COUNT(count - shown),
                  plural(count - shown));
    if (report->request.kind == ROWS_CALLS)
        screen_timing_note(&screen);
    if (report->request.kind != ROWS_CPU)
        wrapper_hint_print(report, out);
    if (report->request.kind == ROWS_HEAP)
        screen_heap_totals(&screen);
    screen_gaps(&screen, SHOWN_GAPS);
    if (shown)
        forget_unseen_missing_names(report, shown);
    screen_missing_names(&screen, SHOWN_REMEDIES);
}
