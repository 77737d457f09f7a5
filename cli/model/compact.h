/* Gives a finished profile the size of its contents. */
#ifndef CPROF_CLI_MODEL_COMPACT_H
#define CPROF_CLI_MODEL_COMPACT_H

#include <stdbool.h>

#include "common/format/format.h"

/* A child of fork has the profile mapped before it is listed there, and on an overlay no lock tells
 * of it. Whoever changes a finished profile asks this first. */
bool compact_has_unlisted_writer(const struct profile_header *header, const char *path);

/* Puts a copy without the unused end in the profile's place. The file itself is never shrunk, as
 * that would kill any process that still has it mapped. `fd` is the file at `path`, and has passed
 * store_lock_if_finished(). Without room for a copy, the profile stays as it is. */
void compact_profile(int fd, const char *path);

#endif
