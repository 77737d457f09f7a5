/* Gives a finished profile the size of its contents. */
#ifndef CPROF_CLI_MODEL_COMPACT_H
#define CPROF_CLI_MODEL_COMPACT_H

/* Puts a copy without the unused end in the profile's place. The file itself is never shrunk, as
 * that would kill any process that still has it mapped. `fd` is the file at `path`, and has passed
 * store_lock_if_finished(). Where no copy can be made, the profile stays as it is. */
void compact_profile(int fd, const char *path);

#endif
