/* One profile on disk, mapped for reading. */
#ifndef CPROF_CLI_MODEL_PROFILE_FILE_H
#define CPROF_CLI_MODEL_PROFILE_FILE_H

#include "common/query/reader.h"

struct profile_file {
    struct reader reader;
    struct pool scratch;
    char problem[128]; /* why it did not open */
};

/* Close it whether or not this succeeds. `file` must not move in between. */
bool profile_file_open(struct profile_file *file, const char *path);
void profile_file_close(struct profile_file *file);

/* Cuts off the unused end of a profile that was read whole, unless it has a writer or has been
 * replaced meanwhile. A process that joins later grows it again. */
void profile_file_trim(const struct profile_file *file, const char *path);

/* The same for a descriptor that holds the exclusive lock. */
bool profile_file_trim_locked(int fd, uint64_t run_id);

/* Tells a live profile's reader what time it is. */
void profile_file_set_now(struct reader *reader);

/* Whether any process has the file open for counting. */
bool profile_file_has_writer(int fd);

#endif
