/* An annotator's life: it is made at its thread's first need, closes what is open as the thread or
 * the process ends, is used again by a later thread, and is made anew in a forked child. */
#ifndef CPROF_PRELOAD_ANNOTATE_LIFETIME_H
#define CPROF_PRELOAD_ANNOTATE_LIFETIME_H

#include "preload/annotate/annotator.h"
#include "preload/profile/gate.h"

extern HIDDEN THREAD_LOCAL struct annotator *annotator_own;

struct annotator *annotator_make(void);

/* The calling thread's, or NULL when the process is untraced or memory is out. */
INLINE struct annotator *annotator_self(void)
{
    struct annotator *self = annotator_own;
    return LIKELY(self && self->process == gate.paused) ? self : annotator_make();
}

/* This process's, or NULL as above. */
struct annotator_set *annotator_set_get(void);

#endif
