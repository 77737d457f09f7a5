/* Follows the process tree: forks, the programs that it starts, and its end. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_PROCESS_EFFECTS_H
#define CPROF_PRELOAD_WRAP_EFFECTS_PROCESS_EFFECTS_H

#include "preload/wrap/call/call.h"

/* Around the real call, recorded or not. The runtime must be ready. Neither changes errno. */
void process_effects_before(struct wrap_call *call);
void process_effects_after(struct wrap_call *call, bool succeeded);

#endif
