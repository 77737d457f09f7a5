/* The line of Python that a call belongs to. Async-signal-safe; keeps errno and the vector
 * registers. */
#ifndef CPROF_PRELOAD_PYTHON_CALLER_H
#define CPROF_PRELOAD_PYTHON_CALLER_H

#include "common/format/format.h"

struct python_caller {
    profile_ref site; /* the user's innermost frame, else the innermost; 0 outside Python */
    profile_ref via;  /* the library's function that the site called, or 0 */
};

/* For the calling thread, whose name it also keeps up to date. Only once python_running is set. */
struct python_caller python_caller(void);

/* The profile_site for a caller that has a site, or 0 if the profile is full. `native` is the site
 * of the function that made the call, which is at `code`. */
profile_ref python_caller_site(struct python_caller caller, profile_ref native, uintptr_t code);

#endif
