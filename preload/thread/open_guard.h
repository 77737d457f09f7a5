/* The guard, for code of others that runs with signals left open: blocking them would cost two
 * system calls, or stall a collector while the thread waits for a lock. A handler that interrupts
 * such code has its calls guarded too, and this makes that a gap. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_OPEN_GUARD_H
#define CPROF_PRELOAD_THREAD_OPEN_GUARD_H

#include <stdint.h>

/* The guard must be down. */
void open_guard_raise(void);

/* `subject` is that of the gap, if there is one. */
void open_guard_lower(const char *subject);

/* Call for each call that a guard keeps from being counted. */
void open_guard_note_call(uintptr_t position);

#endif
