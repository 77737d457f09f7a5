/* Reading a profile's annexes (common/format/annex.h): from their memory while it is in use and
 * within reach, else from their copies. */
#ifndef CPROF_CLI_MODEL_ANNEX_VIEW_H
#define CPROF_CLI_MODEL_ANNEX_VIEW_H

#include "common/format/annex.h"
#include "common/store/reader.h"

/* Finds the profile_annex of each, newest first, and returns how many there are. */
size_t annex_find_all(struct reader *profile, profile_ref entries[MOST_ANNEXES]);

/* Opens an annex's memory, with O_RDONLY or O_RDWR. Its size cannot change. -1 if its holder has
 * gone, or is in another container or on another machine. */
int annex_open_memory(const struct profile_annex *entry, int access);

/* Opens a reader of one annex, from the profile's pool. NULL if there is nothing to read. */
struct reader *annex_read(struct reader *profile, profile_ref entry);

/* Chains a reader for each to the profile's `next_annex`, oldest first. */
void annex_read_all(struct reader *profile);

/* Unmaps an annex, which may be NULL, and those that follow it. */
void annex_close(struct reader *annex);

#endif
