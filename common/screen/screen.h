/* What the parts of the first screen share. A part prints nothing when it has nothing to say. */
#ifndef CPROF_COMMON_SCREEN_SCREEN_H
#define CPROF_COMMON_SCREEN_SCREEN_H

#include "common/query/figures.h"
#include "common/query/report.h"
#include "common/screen/style.h"

enum { SCREEN_QUARTERS = 4 };

struct screen {
    struct report *report;
    struct summary_style style;
    struct text *out;
    unsigned squeeze; /* how many quarters of their usual length the lists give up, to fit */
};

/* How long a list may be: as --top says, else its part of `usual`. */
size_t screen_most(const struct screen *screen, size_t usual);

/* The same, for a list that a small --top must not shorten. */
size_t screen_most_or_usual(const struct screen *screen, size_t usual);

/* One line, in the colour of an SGR code where that is wanted. */
void screen_line(const struct screen *screen, const char *code, const char *line);

/* A blank line, then a line that stands out. */
void screen_heading(const struct screen *screen, const char *heading);

/* The gravest `most` gaps, under their heading. */
void screen_gaps(const struct screen *screen, size_t most);

/* Says what would bring the names that the lines above lack. */
void screen_missing_names(const struct screen *screen, size_t most);

/* Says what the ~ before a time means, or that there are no times. */
void screen_timing_note(const struct screen *screen);

/* A duration, after a ~ if it is an estimate; "" if the calls were not timed. */
struct figure screen_time(const struct counts *counts, uint64_t ns);

#endif
