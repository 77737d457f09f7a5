/* Paths that a program passes, made absolute. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_PATHS_H
#define CPROF_PRELOAD_WRAP_NAMES_PATHS_H

#include "preload/wrap/names/name.h"

/* The name of `path`, relative to the descriptor `folder` or AT_FDCWD; 0 if it cannot be read.
 * One that is `accepted` has just been read by the kernel, which need not be asked again. */
file_name paths_name(int folder, const char *path, bool accepted);

/* Whether a file opened by this readable path surely has the name that paths_name() gives. */
bool paths_is_literal(const char *path);

#endif
