/* Where a file system cannot promise its pages (PLACED_IN_MEMORY), a run counts in a staging file
 * in shared memory, and the profile is written from there. The staging file outlives its writers,
 * so counts survive a kill. Its name follows from the run's id alone. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_STAGING_H
#define CPROF_COMMON_STORE_STAGING_H

#include <stdbool.h>

#include "common/format/format.h"

#define STAGING_FOLDER "/dev/shm"

/* Reads the header of a profile of any format, with zeros for the fields that it lacks. */
bool store_read_header(long fd, struct profile_header *header);

/* Creates a run's staging file, empty, and lowers *capacity_bytes to what shared memory can spare.
 * Returns a descriptor or -errno. */
long staging_create(uint64_t run_id, uint64_t *capacity_bytes);
void staging_remove(uint64_t run_id);

/* Writes what a staging file holds so far to the profile, marked as behind. Returns 0 or -errno. */
long staging_checkpoint(long profile, const struct profile_header *staged, uint64_t mapped_bytes);

/* Opens the staging file of a profile, with O_RDONLY or O_RDWR. -ENOENT if it has none here. */
long staging_open(long profile, int access);

/* Writes a staging file that no other process writes to its profile, and removes it. Where that
 * fails, it stays. If it changes meanwhile, the profile is marked as behind. Returns 0 or -errno.
 */
long staging_write_out(long profile, long staging);

/* Undoes staging_write_out(), for a process that joins after all others have ended. */
long staging_restore(long profile);

#endif
