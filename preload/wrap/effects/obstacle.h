/* Whether the program that a call is about to start can load the library without harm.
 * Async-signal-safe. Call these on a side stack. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_OBSTACLE_H
#define CPROF_PRELOAD_WRAP_EFFECTS_OBSTACLE_H

#include "preload/wrap/call/call.h"

/* Sets the call's obstacle if it cannot. `library` is as the new program would name it. */
void obstacle_find(struct wrap_call *call, char *const *environment, const char *library);

/* Does ahead the part of that which is the same for most programs, if there is only one thread. */
void obstacle_learn_loader(void);

#endif
