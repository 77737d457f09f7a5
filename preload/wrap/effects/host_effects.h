/* Adapts to what the program does to its own stacks, names, limits and privileges. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_HOST_EFFECTS_H
#define CPROF_PRELOAD_WRAP_EFFECTS_HOST_EFFECTS_H

#include "preload/wrap/call/call.h"

/* Around the real call, recorded or not. The runtime must be ready. Neither changes errno. */
void host_effects_before(struct wrap_call *call);
void host_effects_after(struct wrap_call *call, bool succeeded);

#endif
