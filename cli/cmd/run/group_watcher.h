/* A second process in our process group, for the two things that we cannot see ourselves.
 *
 * A signal that was sent to the whole group has reached the command already, and nothing in it says
 * so: only the watcher having it too does. And while we are stopped because the command is, someone
 * may continue or kill the command alone. */
#ifndef CPROF_CLI_CMD_RUN_GROUP_WATCHER_H
#define CPROF_CLI_CMD_RUN_GROUP_WATCHER_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct group_watcher {
    pid_t pid; /* -1 if it could not start or was killed; then it sees nothing */
    int socket;
};

/* All signals must be blocked. */
struct group_watcher group_watcher_start(pid_t command);

/* Whether the watcher got this signal since it was last asked. */
bool group_watcher_saw(const struct group_watcher *watcher, const siginfo_t *info);

/* Has it continue us whenever the command is not stopped, until it is told otherwise. */
void group_watcher_watch(const struct group_watcher *watcher, bool on);

void group_watcher_end(const struct group_watcher *watcher);

#endif
