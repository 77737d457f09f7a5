/* One profile on disk, mapped for reading. */
#ifndef CPROF_CLI_MODEL_PROFILE_FILE_H
#define CPROF_CLI_MODEL_PROFILE_FILE_H

#include "common/store/reader.h"

struct profile_file {
    struct reader reader;
    struct pool scratch;
    char problem[128]; /* why it did not open */
};

/* Close it whether or not this succeeds. `file` must not move in between. */
bool profile_file_open(struct profile_file *file, const char *path);
void profile_file_close(struct profile_file *file);

/* Drops the unused end of a profile that was read whole, unless it may have a writer or has been
 * replaced meanwhile. A process that joins later grows it again. */
void profile_file_compact(const struct profile_file *file, const char *path);

/* Tells a live profile's reader what time it is. */
void profile_file_set_now(struct reader *reader);

/* As open(), of the file that has a profile's counts: its staging file, if it has one. */
int profile_file_open_counts(const char *path, int access);

#endif
