/* Getting a new file for a profile without harm to what is there. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_FILE_H
#define CPROF_COMMON_STORE_FILE_H

#include <stdbool.h>

#include "common/text.h"

/* Creates an empty file of mode 0600, and its folders, and returns its descriptor or -errno. With
 * `private_folder`, the last folder must be the user's own and no link.
 *
 * A finished profile at `path` is kept as .old. Anything else stays, and `path` is changed to a
 * name beside it. That, or a failure, adds its cause to `problem`. */
int store_file_create(struct text *path, bool private_folder, int pid, struct text *problem);

/* The first step of that alone: opens the folder of an absolute path. */
int store_file_folder(char *path, bool private_folder, struct text *problem);

/* Opens the file that CPROF_REPORT names, with any further open flags. Returns a descriptor or
 * -errno. */
int store_file_open_table(const char *path, int flags);

/* Adds "cannot write PATH: REASON" for a -errno. */
void store_file_blame(struct text *problem, const char *path, long error);

#endif
