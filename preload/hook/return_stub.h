/* Handing out return stubs. Lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_HOOK_RETURN_STUB_H
#define CPROF_PRELOAD_HOOK_RETURN_STUB_H

#include <stdint.h>

/* The stub that returns to `site`. When none is left: 0, and a gap. */
uint32_t return_stub_for(uintptr_t site);

#endif
