/* A bare child is one that clone() gave a thread pointer of the program's own making, as sandboxes
 * do. The library's thread-local variables are not there, so its calls must pass through without a
 * look at them, and are a gap. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_BARE_CHILD_H
#define CPROF_PRELOAD_THREAD_BARE_CHILD_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/profile/gate.h"

/* Call before the clone. Until the matching bare_forget(), every call takes the general path. */
void bare_expect(uintptr_t thread_pointer);

/* Call once the child has stopped using this memory, or has a copy of its own. */
void bare_forget(uintptr_t thread_pointer);

/* Whether the caller has this thread pointer itself. */
bool bare_is_own_pointer(uintptr_t thread_pointer);

/* One word that belongs to the calling bare child, or NULL if the caller is none. */
uintptr_t *bare_word(void);

INLINE bool bare_is_caller(void)
{
    return UNLIKELY(__atomic_load_n(&gate_detours, __ATOMIC_RELAXED) & DETOUR_BARE) && bare_word();
}

#endif
