/* Tracing any function of any shared library, by pointing its callers' slots at thunks. */
#ifndef CPROF_PRELOAD_HOOK_HOOK_H
#define CPROF_PRELOAD_HOOK_HOOK_H

#include <stdbool.h>

/* Hooks what is loaded, unless an earlier module's start has. The runtime must be ready. */
void hook_start(void);

/* Whether the program has called dlopen, dlsym or their like. Until then no dlerror is pending. */
bool hook_loader_was_called(void);

#endif
