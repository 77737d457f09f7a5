/* Taking cprof out of the way of a function that it does not count. */
#ifndef CPROF_PRELOAD_HOOK_BYPASS_H
#define CPROF_PRELOAD_HOOK_BYPASS_H

#include <stdbool.h>

/* Points slots back at the real function, where that is safe: those through which a function is
 * only called that the budget no longer counts, or that is stdio's, has been called and is not
 * traced. Any other call still passes its wrapper or thunk, uncounted. `again` also searches for
 * the functions of earlier calls, whose slots the loader may have bound since. One thread at a
 * time may call it, with signals held back. Async-signal-safe. */
void bypass_uncounted(bool again);

/* The same in a process with one thread. It holds signals back itself. */
void bypass_stdio(void);

#endif
