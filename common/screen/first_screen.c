#include "common/screen/first_screen.h"

#include "common/screen/annotations.h"
#include "common/screen/calls.h"
#include "common/screen/heap.h"
#include "common/screen/leads.h"
#include "common/screen/ranks.h"
#include "common/screen/run.h"
#include "common/screen/threads.h"

enum { SHOWN_GAPS = 5, SCREEN_LINES = 40, SCREEN_COLUMNS = 100, DRAFT_BYTES = 16 << 10 };

/* Once each list is down to one row, a further squeeze drops the parts that say least. */
enum { MOST_DROPS = 5, TIGHTEST = SCREEN_EIGHTHS + MOST_DROPS };

static void print_gaps(const struct screen *screen)
{
    screen_gaps(screen, screen_most_or_usual(screen, SHOWN_GAPS));
}

static void print_remedy(const struct screen *screen)
{
    screen_missing_names(screen, 1);
    if (screen->style.advise)
        screen->style.advise(screen->report, screen->out);
}

static void print_screen(const struct screen *screen)
{
    const struct {
        void (*print)(const struct screen *screen);
        unsigned drop; /* its turn to be dropped; 0 for never */
    } parts[] = {
        {screen_title, 0},   {screen_findings, 0},   {screen_unfinished, 0},
        {screen_heap, 0},    {screen_cast, 5},       {screen_beneath, 4},
        {screen_threads, 0}, {screen_threadless, 2}, {screen_scope_averages, 2},
        {screen_frames, 3},  {screen_ranks, 0},      {screen_slowest, 1},
        {print_gaps, 0},     {print_remedy, 1},
    };
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (!parts[i].drop || screen->squeeze < SCREEN_EIGHTHS + parts[i].drop)
            parts[i].print(screen);
    }
    if (screen->report->pool->exhausted)
        grid_line(screen->out, "Memory ran out, so this table is incomplete");
    screen_footer(screen);
}

/* Returns whether the screen fits. If so, it is added to `out`, unless that is NULL. */
static bool print_if_it_fits(struct screen screen, struct text *out)
{
    TEXT_LOCAL(draft, DRAFT_BYTES);
    screen.out = &draft;
    print_screen(&screen);
    size_t lines = 0;
    for (size_t i = 0; i < draft.size; i++)
        lines += draft.bytes[i] == '\n';
    if (draft.cut || lines > SCREEN_LINES)
        return false;
    if (out)
        text_append(out, draft.bytes, draft.size);
    return true;
}

void first_screen_print(struct report *report, const struct summary_style *style, struct text *out)
{
    struct screen screen = {report, style ? *style : (struct summary_style){0}, .out = out};
    screen.width = screen.style.top ? 0 : SCREEN_COLUMNS;
    /* A narrow terminal gets the same parts and rows, on more lines. */
    size_t cells = grid_screen_width();
    bool is_narrow = cells && cells < SCREEN_COLUMNS;
    grid_set_screen_width(is_narrow ? 0 : cells);
    while (!screen.style.top && screen.squeeze < TIGHTEST &&
           !print_if_it_fits(screen, is_narrow ? NULL : out))
        screen.squeeze++;
    grid_set_screen_width(cells);
    if (is_narrow || screen.style.top || screen.squeeze == TIGHTEST)
        print_screen(&screen);
}
