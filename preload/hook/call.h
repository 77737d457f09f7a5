/* A hooked call's way into and out of the recorder. preload/arch/stubs.h declares the rest. */
#ifndef CPROF_PRELOAD_HOOK_CALL_H
#define CPROF_PRELOAD_HOOK_CALL_H

#include <stdint.h>

/* Ends the call made at `position`, and the tail calls that it made. */
void call_end(uintptr_t position);

#endif
