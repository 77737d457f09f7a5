/* What clone() and the system calls beneath it have in common. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_CLONE_H
#define CPROF_PRELOAD_WRAP_CLONE_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

/* Whether a child of clone has ever run beside its parent on this memory. */
extern HIDDEN bool clone_shares_memory;

/* Makes the wrappers safe for the child that these flags will make. `can_follow` says that the
 * caller will run code in it. Returns whether it is bare, and so was given to bare_expect(). */
bool clone_expect(uint64_t flags, uintptr_t thread_pointer, bool can_follow);

#endif
