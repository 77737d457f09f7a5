/* What posix_spawn() and its kin keep to themselves. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_SPAWN_H
#define CPROF_PRELOAD_WRAP_EFFECTS_SPAWN_H

#include <spawn.h>

#include "preload/wrap/call/call.h"

/* The folder that the child will be in after its file actions, which may be NULL: AT_FDCWD, a
 * descriptor for the caller to close, or -1 if that cannot be told. */
int spawn_open_folder(const posix_spawn_file_actions_t *actions);

/* The pid of the child that a spawn has just started, or 0 if that cannot be told. */
int spawn_child(const struct wrap_call *call);

#endif
