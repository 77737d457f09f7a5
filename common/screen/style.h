/* How a screen or a table is to look. */
#ifndef CPROF_COMMON_SCREEN_STYLE_H
#define CPROF_COMMON_SCREEN_STYLE_H

#include <stdbool.h>
#include <stddef.h>

struct report;
struct text;

struct summary_style {
    size_t top; /* the length of each list, or 0 for as much as fits a screen */
    bool colour;
    const char *ranks_word; /* a shell word for the job's profiles; NULL for their folder */
    /* Adds advice that only the command can work out. May be NULL. */
    void (*advise)(struct report *report, struct text *out);
};

#endif
