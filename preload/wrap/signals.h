/* Keeps the sampler's signal, its stack and the relays out of the program's sight.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_SIGNALS_H
#define CPROF_PRELOAD_WRAP_SIGNALS_H

#include "preload/wrap/call/call.h"

/* What to call in place of syscall() with this number, or NULL. */
wrap_function *signals_divert_syscall(long number);

#endif
