#include "cli/term/progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/term/colour.h"

#define WIPE_LINE "\r\033[K"
enum { QUIET_MS = 1000, REDRAW_MS = 100 };

static uint64_t next_draw_ms;
static bool shown;

void progress_update(const char *what, uint64_t done, uint64_t total)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    uint64_t now_ms = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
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
