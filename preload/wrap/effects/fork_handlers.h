/* cprof's pthread_atfork handlers, which are registered before any other.
 *
 * A fork keeps cprof from opening files (descriptor_turns.h), but must not while the program's own
 * handlers run: OpenBLAS's joins its threads, and each reads a file as it ends. The handler that
 * was registered first is the last to run before the fork, so the bracket begins there. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_FORK_HANDLERS_H
#define CPROF_PRELOAD_WRAP_EFFECTS_FORK_HANDLERS_H

#include <stdint.h>

/* Does nothing the second time. */
void fork_handlers_register(void);

/* descriptor_call_begin(), for a call that runs the handlers. Async-signal-safe. */
void fork_handlers_begin_call(uintptr_t position);

/* The first handler in the child. It may be called again, and after any other kind of fork. */
void fork_handlers_enter_child(void);

#endif
