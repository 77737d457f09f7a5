/* Bounds the default folder, where an exported LD_PRELOAD leaves a profile for every command.
 * Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_TIDY_H
#define CPROF_COMMON_STORE_TIDY_H

#include <stdint.h>

/* The value of profile_header.default_name for a profile that cprof itself gave this name. A file
 * whose name does not match its header is the user's, and is never removed. */
uint32_t store_tidy_mark(const char *name);

/* Counts one more run in the open folder. Every so many runs, or when the file system has lost much
 * space, removes the oldest finished profiles that are over the folder's limits. */
void store_tidy(int folder);

#endif
