#include "common/screen/leads.h"

#include "common/query/overview/beneath.h"
#include "common/query/overview/worker_pools.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"

enum { SHOWN_PROGRAMS = 8, SHOWN_WORKER_POOLS = 3, SHOWN_CHOSEN = 4, SHOWN_IO = 3, NAME_ROOM = 40 };

/* A shell that starts one program is no script. */
enum { LEAST_PROCESSES = 3 };

enum { NOTABLE_WORKER_NS = 10000000 };

struct program {
    const char *name;
    uint64_t runs, busy_ns, calls, io_ns, read_bytes, written_bytes;
};

static void add_group(struct program *program, const struct report *report,
                      const struct thread_group *group)
{
    program->runs += strcmp(group->name, "main") ? 0 : group->threads;
    program->busy_ns += report->has_totals ? group->cpu_ns : thread_group_busy_ns(group);
    program->calls += group->calls;
    LIST_EACH (const struct row, row, &group->rows) {
        uint32_t flags = row->key.function->flags;
        uint64_t bytes = row->counts.bytes - row->counts.nested_bytes;
        if (flags & OP_ON_FILE && !row->key.idle)
            program->io_ns += excess_of(row->counts.self_ns, row->queued_ns);
        program->read_bytes += flags & OP_READS ? bytes : 0;
        program->written_bytes += flags & OP_WRITES ? bytes : 0;
    }
}

static bool costs_more(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct program *)a)->busy_ns > ((const struct program *)b)->busy_ns;
}

static struct list find_programs(struct report *report)
{
    struct map programs = {0};
    LIST_EACH (const struct thread_group, group, &report->groups.entries) {
        struct program *program =
            map_get(&programs, report->pool, &group->program, sizeof(void *), sizeof *program);
        if (program)
            add_group(program, report, group);
    }
    list_sort(&programs.entries, report->pool, costs_more, NULL);
    return programs.entries;
}

static void print_titles(struct grid *grid, const char *const *titles)
{
    for (; *titles; titles++)
        grid_cell(grid, GRID_TITLE | (titles[1] ? GRID_RIGHT : GRID_LEFT), *titles);
    grid_end_row(grid);
}

static void print_program(struct grid *grid, const struct report *report,
                          const struct program *program, uint64_t whole_ns)
{
    grid_cell(grid, GRID_RIGHT, SHARE(program->busy_ns, whole_ns));
    grid_cell(grid, GRID_RIGHT, DURATION(program->busy_ns));
    grid_cell(grid, GRID_RIGHT, COUNT(program->runs));
    grid_cell(grid, GRID_RIGHT, screen_all_calls(report, program->calls).text);
    grid_cell(grid, GRID_RIGHT, program->io_ns ? DURATION(program->io_ns) : NULL);
    grid_cell(grid, GRID_RIGHT, program->read_bytes ? BYTES(program->read_bytes) : NULL);
    grid_cell(grid, GRID_RIGHT, program->written_bytes ? BYTES(program->written_bytes) : NULL);
    grid_cell(grid, GRID_LEFT, program->name ?: "?");
    grid_end_row(grid);
}

static void print_programs(const struct screen *screen, const struct list *programs)
{
    const struct report *report = screen->report;
    size_t most = screen_most(screen, SHOWN_PROGRAMS);
    TEXT_LOCAL(heading, 64);
    text_add(&heading, "Programs");
    if (programs->count > most)
        text_format(&heading, ", the first %zu of %s", most, COUNT(programs->count));
    screen_heading(screen, heading.bytes);
    for (struct grid grid = screen_grid(screen); grid_pass(&grid);) {
        print_titles(&grid,
                     (const char *[]){"share", report->has_totals ? "CPU" : "working", "runs",
                                      "calls", "in IO", "read", "written", "program", NULL});
        for (size_t i = 0; i < programs->count && i < most; i++)
            print_program(&grid, screen->report, programs->items[i],
                          report->has_totals ? report->cpu_ns : report->busy_ns);
    }
}

static bool works_more(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct worker_pool *)a)->busy_ns.sum >
           ((const struct worker_pool *)b)->busy_ns.sum;
}

static void print_worker_pool(struct grid *grid, const struct report *report,
                              const struct worker_pool *worker_pool)
{
    grid_cell(grid, GRID_RIGHT, COUNT(worker_pool->workers));
    grid_cell(grid, GRID_RIGHT, DURATION(worker_pool->busy_ns.least));
    grid_cell(grid, GRID_RIGHT, DURATION(mean_of(worker_pool->busy_ns.sum, worker_pool->workers)));
    grid_cell(grid, GRID_RIGHT, DURATION(worker_pool->busy_ns.most));
    TEXT_LOCAL(calls, 80);
    if (worker_pool->calls.most > worker_pool->calls.least)
        text_format(&calls, "%s to ", COUNT(worker_pool->calls.least));
    text_add(&calls, screen_all_calls(report, worker_pool->calls.most).text);
    grid_cell(grid, GRID_RIGHT, calls.bytes);
    TEXT_LOCAL(busiest, 24);
    text_format(&busiest, "%s %d", worker_pool->has_threads ? "tid" : "pid",
                worker_pool->busiest_tid);
    grid_cell(grid, GRID_RIGHT, busiest.bytes);
    grid_cell(grid, GRID_LEFT, worker_pool->name);
    grid_end_row(grid);
}

/* A runtime's helpers often keep the name of the first thread, but do not share its job. */
static bool has_only_helpers(const struct worker_pool *worker_pool)
{
    const struct worker_pool_range *busy_ns = &worker_pool->busy_ns;
    return worker_pool->is_led_by_first && busy_ns->sum - busy_ns->most < busy_ns->most / 10;
}

static void print_worker_pools(const struct screen *screen)
{
    struct report *report = screen->report;
    uint64_t whole_ns = report->has_totals ? report->cpu_ns : report->busy_ns;
    struct list worker_pools = {0};
    LIST_EACH (const struct worker_pool, worker_pool, &report->worker_pools.entries) {
        if (worker_pool->workers > 1 && worker_pool->busy_ns.most >= NOTABLE_WORKER_NS &&
            worker_pool->busy_ns.sum >= whole_ns / 10 && !has_only_helpers(worker_pool))
            list_add(&worker_pools, report->pool, worker_pool);
    }
    if (!worker_pools.count)
        return;
    list_sort(&worker_pools, report->pool, works_more, NULL);
    bool lacks_totals = false;
    LIST_EACH (const struct worker_pool, worker_pool, &worker_pools)
        lacks_totals |= worker_pool->lacks_totals;
    screen_heading(screen, lacks_totals ? "Workers, by the working time of each"
                                        : "Workers, by the CPU time of each");
    for (struct grid grid = screen_grid(screen); grid_pass(&grid);) {
        print_titles(&grid, (const char *[]){"workers", "least", "mean", "most", "calls", "busiest",
                                             "name", NULL});
        for (size_t i = 0; i < worker_pools.count && i < screen_most(screen, SHOWN_WORKER_POOLS);
             i++)
            print_worker_pool(&grid, screen->report, worker_pools.items[i]);
    }
}

void screen_cast(const struct screen *screen)
{
    struct report *report = screen->report;
    struct list programs = find_programs(report);
    /* The ranks of a job have a table of their own. */
    if (report->straggler)
        return;
    size_t lasting = 0; /* a launcher such as env is replaced by what it starts */
    LIST_EACH (const struct program, program, &programs)
        lasting += program->name == report->program || program->runs > 1 ||
                   program->busy_ns >= report->cpu_ns / 100;
    if (report->process_count >= LEAST_PROCESSES && lasting > 1)
        print_programs(screen, &programs);
    else
        print_worker_pools(screen);
}

static bool took_longer(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct io_beneath *)a)->self_ns > ((const struct io_beneath *)b)->self_ns;
}

/* Returns their time in all. */
static uint64_t list_io(struct text *text, const struct screen *screen,
                        const struct function *chosen)
{
    uint64_t sum_ns = 0;
    size_t count = 0, most = screen->style.top ?: SHOWN_IO;
    LIST_EACH (const struct io_beneath, io, &screen->report->beneath.entries) {
        if (io->chosen != chosen)
            continue;
        sum_ns += io->self_ns;
        if (count++ >= most)
            continue;
        text_format(text, "%s%s %s", count > 1 ? ", " : "", COUNT(io->calls), io->function->name);
        if (io->self_ns)
            text_format(text, " %s", DURATION(io->self_ns));
        if (io->bytes)
            text_format(text, " (%s)", BYTES(io->bytes));
    }
    text_add(text, count > most ? ", ..." : "");
    return sum_ns;
}

void screen_beneath(const struct screen *screen)
{
    struct report *report = screen->report;
    if (!report->beneath.entries.count)
        return;
    list_sort(&report->beneath.entries, report->pool, took_longer, NULL);
    screen_heading(screen, "IO beneath the chosen calls");
    size_t left = screen_most(screen, SHOWN_CHOSEN);
    LIST_EACH (const struct row, row, &report->functions.rows.entries) {
        if (!left || !function_is_chosen(row->key.function))
            continue;
        TEXT_LOCAL(io, 1024);
        uint64_t io_ns = list_io(&io, screen, row->key.function);
        if (!io.size)
            continue;
        TEXT_LOCAL(name, 1024);
        phrase_function(&name, &report->names, row->key.function, NAME_ROOM);
        if (row->counts.total_ns)
            text_format(&name, ", %s of %s", SHARE(io_ns, row->counts.total_ns),
                        DURATION(row->counts.total_ns));
        screen_text(screen, NULL, "  %s: %s", name.bytes, io.bytes);
        left--;
    }
}
