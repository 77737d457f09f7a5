/* One attachment to one or more processes, which count into one profile. */
#ifndef CPROF_CLI_CMD_ATTACH_SESSION_H
#define CPROF_CLI_CMD_ATTACH_SESSION_H

#include "cli/cmd/attach/seccomp.h"
#include "cli/model/annex/holder.h"

/* The profile, or one of its annexes. */
struct destination {
    struct annex *annex; /* NULL for the profile */
    dev_t device;
    ino_t inode; /* as /proc/PID/maps has them */
    profile_ref alive_lock;
    uint32_t *alive_word; /* the same, through a mapping of its own */
};

struct session {
    const char *library; /* its path */
    struct store *store;
    int counts; /* a descriptor of the file that the store maps */
    struct annex_holder holder;
    size_t count;
    struct destination destinations[1 + MOST_ANNEXES];
};

/* A process that has passed every check, and is still untouched. */
struct candidate {
    struct host host;
    struct filter_list filters;
};

/* False with the host's problem noted. Forget the candidate in either case. */
bool session_examine(const struct session *session, struct candidate *candidate, pid_t pid);
void session_forget(struct candidate *candidate);

/* Begins once the store and the descriptor are set. Tracing lasts as long as the calling thread.
 * False with errno set. */
bool session_begin(struct session *session);

/* False with the host's problem noted. */
bool session_join(struct session *session, struct candidate *candidate);

/* Keeps the problem of a host that could not join as a gap. */
void session_note_missed(const struct session *session, const struct host *host, bool says_so);

/* Whether a process counts into the profile. */
bool session_includes(const struct session *session, pid_t pid);

/* Stops the tracing in every process, those that were forked since included. Says which could not
 * be reached. Then the profile has all the counts. */
void session_end(struct session *session);

#endif
