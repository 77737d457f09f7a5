/* Where a profile goes. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_PATH_H
#define CPROF_COMMON_STORE_PATH_H

#include "common/base/text.h"
#include "common/settings/rank.h"

#define STORE_EXTENSION ".cprof"

struct store_names {
    char *const *environment;
    const char *program; /* folders are left out */
    const char *host;
    int pid;
    struct rank rank;
};

/* Adds a path, after the working folder if it is relative. */
void store_path_absolute(struct text *path, const char *relative);

/* Adds ${TMPDIR:-/tmp}/cprof-UID, made absolute. */
void store_default_folder(struct text *path, char *const *environment);

/* Writes the absolute path for a value of CPROF_OUTPUT. A folder gets the default name inside it.
 * In a job of several ranks, a path without %r gets the rank before its extension. */
void store_path(struct text *path, const char *output, const struct store_names *names);

/* Writes a shell word that matches the paths of all the job's ranks. */
void store_path_of_ranks(struct text *word, const char *output, const struct store_names *names);

/* Puts `mark` before the path's extension, or at its end if that is not STORE_EXTENSION. */
void store_path_mark(struct text *path, const char *mark);

/* A number that stands for a string in a file name. */
uint32_t store_path_hash(const char *string);

#endif
