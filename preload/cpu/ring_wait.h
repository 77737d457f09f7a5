/* io_uring fires timers before it sleeps, so a sample can cut its wait short. The timer is held
 * around the waits that cprof sees. Those of an inline system call, as a statically linked liburing
 * makes them, show only when a sample comes at the end of one. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CPU_RING_WAIT_H
#define CPROF_PRELOAD_CPU_RING_WAIT_H

#include <stdbool.h>
#include <ucontext.h>

/* Returns whether a sample came at the end of such a wait. If it made that fail with EINTR, the
 * wait will be made again, where the processor has kept its arguments. */
bool ring_wait_mend(ucontext_t *context);

#endif
