/* A hooked call's way into and out of the recorder. preload/arch/stubs.h declares the rest. */
#ifndef CPROF_PRELOAD_HOOK_CALL_H
#define CPROF_PRELOAD_HOOK_CALL_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/hook/thunk.h"

/* The op under which the general path is to count a call of the hook, or HOOK_PASSES. */
uint32_t call_admit(struct hook *hook);

/* Ends the innermost call made at `position`, or returns false if there is none. */
bool call_end_once(uintptr_t position, uint64_t bytes);

/* Ends the call made at `position`, and the tail calls that it made. */
void call_end(uintptr_t position);

/* Ends the hooked call that an exception is leaving. `below` is the personality's position. */
void call_end_unwound(uintptr_t below);

#endif
