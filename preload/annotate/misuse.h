/* Wrong use of an annotation: counted as a gap, and logged. Async-signal-safe. */
#ifndef CPROF_PRELOAD_ANNOTATE_MISUSE_H
#define CPROF_PRELOAD_ANNOTATE_MISUSE_H

#include "preload/annotate/name.h"

/* `what` is the function that was called, or the kind of thing at fault. `name` may be NULL. */
void misuse_note(const char *what, const struct name *name, const char *reason)
    __attribute__((cold));

#endif
