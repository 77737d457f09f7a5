/* Dates the ends of children, from the calls that signal them or wait for them. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_FATE_EFFECTS_H
#define CPROF_PRELOAD_WRAP_EFFECTS_FATE_EFFECTS_H

#include "preload/wrap/call/call.h"

/* Around the real call, recorded or not. The runtime must be ready. Neither changes errno. */
void fate_effects_before(struct wrap_call *call);
void fate_effects_after(const struct wrap_call *call, bool succeeded);

#endif
