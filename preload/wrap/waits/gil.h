/* Recognises the condition waits in which a CPython thread waits for the GIL. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_WAITS_GIL_H
#define CPROF_PRELOAD_WRAP_WAITS_GIL_H

#include "preload/wrap/call/call.h"

/* For a condition wait that is about to begin. */
bool gil_is_awaited(const struct wrap_call *call);

#endif
