/* What the parts of the first screen share. A part prints nothing when it has nothing to say. */
#ifndef CPROF_COMMON_SCREEN_SCREEN_H
#define CPROF_COMMON_SCREEN_SCREEN_H

#include "common/query/figures.h"
#include "common/query/report.h"
#include "common/screen/grid.h"
#include "common/screen/style.h"

enum { SCREEN_EIGHTHS = 8 };

struct screen {
    struct report *report;
    struct summary_style style;
    struct text *out;
    unsigned squeeze; /* how many eighths of their usual length the lists give up, to fit */
    size_t width;     /* 0 for lines of any length */
};

/* How long a list may be: as --top says, else its part of `usual`. */
size_t screen_most(const struct screen *screen, size_t usual);

/* The same, for a list that a small --top must not shorten. */
size_t screen_most_or_usual(const struct screen *screen, size_t usual);

/* A line, escaped and wrapped. It is in the colour of an SGR code, if that is given and wanted. */
void screen_text(const struct screen *screen, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A blank line, unless room is short. */
void screen_space(const struct screen *screen);

/* Likewise, then a line that stands out. */
void screen_heading(const struct screen *screen, const char *heading);

/* For a table under a heading. */
static inline struct grid screen_grid(const struct screen *screen)
{
    return (struct grid){screen->out, .indent = 2, .width = screen->width};
}

/* The gravest `most` gaps, under their heading. */
void screen_gaps(const struct screen *screen, size_t most);

/* Says what would bring the names that the lines above lack. */
void screen_missing_names(const struct screen *screen, size_t most);

/* Says what the ~ before a time means, or that there are no times. */
void screen_timing_note(const struct screen *screen);

/* A duration, after a ~ if it is an estimate; "" if the calls were not timed. */
struct figure screen_time(const struct counts *counts, uint64_t ns);

/* A count of calls, marked if there were more than `counts` has. */
struct figure screen_count(const struct counts *counts, uint64_t calls);

/* The same for a sum over all functions. */
struct figure screen_all_calls(const struct report *report, uint64_t calls);

#endif
