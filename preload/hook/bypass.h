/* Taking cprof out of the way of a function that it does not count. */
#ifndef CPROF_PRELOAD_HOOK_BYPASS_H
#define CPROF_PRELOAD_HOOK_BYPASS_H

#include <stdint.h>

/* Points the slots through which the op is only called back at the real function, where that is
 * safe, and likewise those of stdio's functions that have been called but are not traced. Any other
 * call still passes its wrapper or thunk, uncounted. Call it with signals held back, and not during
 * a visit. Async-signal-safe. */
void bypass_op(uint32_t op);

/* The same for stdio's alone. It holds signals back itself. */
void bypass_stdio(void);

#endif
