#include "common/screen/first_screen.h"

#include "common/screen/annotations.h"
#include "common/screen/calls.h"
#include "common/screen/grid.h"
#include "common/screen/ranks.h"
#include "common/screen/run.h"
#include "common/screen/threads.h"

enum { SHOWN_GAPS = 5, SCREEN_LINES = 60, DRAFT_BYTES = 16 << 10 };

static void print_screen(const struct screen *screen)
{
    screen_title(screen);
    screen_findings(screen);
    screen_unfinished(screen);
    screen_threads(screen);
    screen_scope_averages(screen);
    screen_frames(screen);
    screen_ranks(screen);
    screen_slowest(screen);
    screen_gaps(screen, screen_most_or_usual(screen, SHOWN_GAPS));
    screen_missing_names(screen, 1);
    if (screen->report->pool->exhausted)
        grid_line(screen->out, "Memory ran out, so this table is incomplete");
    screen_footer(screen);
}

/* Prints the screen only if it fits. */
static bool print_if_it_fits(struct screen screen)
{
    TEXT_LOCAL(draft, DRAFT_BYTES);
    struct text *out = screen.out;
    screen.out = &draft;
    print_screen(&screen);
    size_t lines = 0;
    for (size_t i = 0; i < draft.size; i++)
        lines += draft.bytes[i] == '\n';
    if (draft.cut || lines > SCREEN_LINES)
        return false;
    text_append(out, draft.bytes, draft.size);
    return true;
}

void first_screen_print(struct report *report, const struct summary_style *style, struct text *out)
{
    struct screen screen = {report, style ? *style : (struct summary_style){0}, .out = out};
    for (; !screen.style.top && screen.squeeze < SCREEN_QUARTERS - 1; screen.squeeze++) {
        if (print_if_it_fits(screen))
            return;
    }
    print_screen(&screen);
}
