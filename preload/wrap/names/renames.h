/* The process's latest renames, so that a descriptor can catch up with them when it is next used.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_RENAMES_H
#define CPROF_PRELOAD_WRAP_NAMES_RENAMES_H

#include "preload/sys/compiler.h"
#include "preload/wrap/names/name.h"

/* How many have been noted. */
extern HIDDEN uint32_t renames_count;

void renames_note(file_name path);

/* Whether `name` is `path`, or lies beneath it. */
bool renames_would_move(file_name path, file_name name);

/* Whether a descriptor's file has left its name, between two values of the count. The kernel is
 * asked if that was too long ago. */
bool renames_have_moved(int descriptor, file_name name, uint32_t from, uint32_t to);

#endif
