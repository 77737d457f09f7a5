/* A second process in our process group, for the two things that we cannot see ourselves.
 *
 * A signal that was sent to the whole group has reached the command already, and nothing in it says
 * so: only the witness having it too does. And while we are stopped because the command is, someone
 * may continue or kill the command alone. */
#ifndef CPROF_CLI_CMD_RUN_WITNESS_H
#define CPROF_CLI_CMD_RUN_WITNESS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* -1 if it could not start or was killed; then it sees nothing */
    int socket;
};

/* All signals must be blocked. */
struct witness witness_start(pid_t command);

/* Whether the witness got this signal since it was last asked. */
bool witness_saw(const struct witness *witness, const siginfo_t *info);

/* Has it continue us whenever the command is not stopped, until it is told otherwise. */
void witness_watch(const struct witness *witness, bool on);

void witness_end(const struct witness *witness);

#endif
