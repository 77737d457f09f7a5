/* Getting a new file for a profile without harm to what is there. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_FILE_H
#define CPROF_COMMON_STORE_FILE_H

#include <stdbool.h>

#include "common/base/text.h"
#include "common/format/format.h"

/* A file under a hidden name. It gets its real one only once its header is whole, so that no kill
 * leaves anything there but a profile. */
struct store_draft {
    int folder, fd;
    int pid; /* set by the caller, to make names from */
    char name[32];
};

/* Each function that fails returns -errno, and adds the cause to `problem`. */

/* Opens the folder of an absolute path, creating it if need be. With `private_folder`, it must be
 * the user's own and no link. */
int store_file_folder(char *path, bool private_folder, struct text *problem);

/* Creates an empty draft of mode 0600 in that folder. */
int store_file_draft(struct store_draft *draft, struct text *path, bool private_folder,
                     struct text *problem);

/* Moves the draft to `path`. A finished profile there is kept as .old. Anything else stays, `path`
 * is changed to a name beside it, and `problem` says why. */
int store_file_publish(struct store_draft *draft, struct text *path, struct text *problem);

/* Closes the draft, and removes it unless it was published. */
void store_file_close(struct store_draft *draft);

/* Removes a profile, unless it may have a writer. */
void store_file_remove_finished(int folder, const char *name);

/* Whether a name in a folder, or AT_FDCWD, leads to a profile. If so, its header is read. */
bool store_file_peek(int folder, const char *name, struct profile_header *header);

/* Opens a file to add text to, with any further open flags. Returns a descriptor or -errno, which
 * is -EEXIST for a profile. */
int store_file_open_text(const char *path, int flags);

/* Empties a file that was opened so, unless its path stands for one of the program's streams. */
void store_file_empty(int fd, const char *path);

/* Does both, for the file that CPROF_REPORT names. */
int store_file_open_table(const char *path, int flags);

/* Words for the -errno of such an open. */
const char *store_file_reason(long error);

/* Adds "cannot write PATH: REASON" for a -errno, and returns that. */
int store_file_blame(struct text *problem, const char *path, long error);

#endif
