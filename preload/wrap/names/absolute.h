/* Making paths absolute. Links are not followed: "." and ".." are resolved in the text. However
 * long the path, this takes little of the program's stack. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_ABSOLUTE_H
#define CPROF_PRELOAD_WRAP_NAMES_ABSOLUTE_H

#include "preload/wrap/names/name.h"

struct absolute_request {
    const char *path;
    const char *scheme; /* a few bytes that go before the path, or NULL */
    profile_ref folder; /* what a relative path starts from, or 0 for the working folder */
    uint16_t length;    /* PATH_MAX at most */
    bool earned;        /* as for name_of_text() */
};

/* Whether a path is absolute already, with nothing to resolve. */
bool absolute_is_plain(const char *path, size_t length);

/* A path whose folder cannot be learnt stays relative. The kernel is asked for the working folder
 * each time, since libc, other threads, other processes and inline system calls all change it. Only
 * a busy thread is spared that, for a path that gets no name by the last answer either. */
file_name absolute_name(const struct absolute_request *request);

/* Rises with each rename and change of folder that is seen. */
extern HIDDEN uint32_t absolute_changes;

/* The path behind a folded name, now that it has earned one, if it was the last that the calling
 * thread made absolute; else 0. `changes` is absolute_changes from when the name was given: after a
 * rename, the same path may lead to another file. */
file_name absolute_name_last(file_name folded, uint32_t changes);

/* Call after a rename. */
void absolute_forget_paths(void);

/* Keeps the working folder, for when seccomp no longer lets us ask; or drops it, as it changes. */
void absolute_keep_working_folder(void);
void absolute_forget_working_folder(void);

#endif
