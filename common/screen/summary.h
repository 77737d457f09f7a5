/* The first screen, as the traced process prints it at exit. */
#ifndef CPROF_COMMON_SCREEN_SUMMARY_H
#define CPROF_COMMON_SCREEN_SUMMARY_H

#include <stddef.h>

#include "common/base/text.h"

struct summary_request {
    const void *profile; /* the mapping, which others may still be writing */
    size_t profile_bytes;
    const char *path; /* "" when the profile is in memory alone */
    uint64_t now_ticks;
    int32_t ending_pid;             /* the caller's */
    void *(*allocate)(size_t size); /* zeroed and never freed; may return NULL */
    const char *ranks_word;         /* as in summary_style */
};

/* Async-signal-safe, given such an `allocate`. Needs 256 KiB of stack at most. */
void summary_print(const struct summary_request *request, struct text *out);

#endif
