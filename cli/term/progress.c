#include "cli/term/progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/term/colour.h"
#include "common/base/nanoseconds.h"

#define WIPE_LINE "\r\033[K"
enum { QUIET_MS = 1000, REDRAW_MS = 100 };

static uint64_t next_draw_ms;
static bool shown;

void progress_update(const char *what, uint64_t done, uint64_t total)
{
    uint64_t now_ms = nanoseconds_now(CLOCK_MONOTONIC_COARSE) / 1000000;
    if (!next_draw_ms)
        next_draw_ms = now_ms + QUIET_MS;
    if (now_ms < next_draw_ms)
        return;
    next_draw_ms = now_ms + REDRAW_MS;
    shown = colour_terminal(STDERR_FILENO);
    if (shown && total)
        fprintf(stderr, WIPE_LINE "%s: %.0f%%", what, 100.0 * (double)done / (double)total);
    else if (shown)
        fprintf(stderr, WIPE_LINE "%s: %" PRIu64, what, done);
}

void progress_end(void)
{
    if (shown)
        fputs(WIPE_LINE, stderr);
    shown = false;
    next_draw_ms = 0;
}
