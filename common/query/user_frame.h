/* Chooses the user's own frame among those that led to a call or a sample. */
#ifndef CPROF_COMMON_QUERY_USER_FRAME_H
#define CPROF_COMMON_QUERY_USER_FRAME_H

#include "common/query/names.h"

struct approach {
    const struct stack *frames; /* innermost first */
    uint64_t library_depth;     /* so many are library code by their module or symbol */
    const char *wrappers;       /* the run's CPROF_THROUGH, or NULL */
    struct place *fallback;     /* when all of them are library code */
    struct module *module;      /* that the site reports */
};

/* The one copy of a place that stands for the user's frame. The choice needs debug information, as
 * either side's code may be inlined into the other's, so it waits for names_resolve(). */
struct place *user_frame_place(struct names *names, const struct approach *approach);

/* The library function that a site called, or NULL. */
const char *user_frame_via(struct names *names, struct place *site);

/* Whether a module is library code from end to end. */
bool user_frame_skips_module(const struct module *module, const char *wrappers);

/* Whether one of a resolved place's frames is the runtime's or the standard library's. */
bool user_frame_is_library(const struct place *place, const struct source_frame *frame);

/* Whether `place` is one of the addresses that a site was chosen from. */
bool user_frame_has(const struct place *site, const struct place *place);

#endif
