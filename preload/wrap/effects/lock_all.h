/* mlockall() for the program's own memory. The kernel would read in the profile's reserve, and
 * refuses the call once all mappings together pass the limit, as cprof's alone do. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_LOCK_ALL_H
#define CPROF_PRELOAD_WRAP_EFFECTS_LOCK_ALL_H

#include "preload/wrap/call/call.h"

/* For a call of mlockall(), before it begins. Returns the function to call in
 * place of the real one, or NULL. Async-signal-safe. */
wrap_function *lock_all_divert(const struct wrap_call *call);

#endif
