/* The command's process, for which `cprof run` stands in towards whoever started it. */
#ifndef CPROF_CLI_CMD_RUN_CHILD_H
#define CPROF_CLI_CMD_RUN_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/store/outlets.h"

/* Forks a process that waits for child_release(), so that the profile can be named after it.
 * Returns its pid, or -1 and errno.
 *
 * From here on our signals are blocked, and our descriptors are only stdin, which leads to the
 * child, stdout, which is `output`, and stderr: a pipe that the command closes must really close.
 */
pid_t child_start(const char *path, char **words, int output);

enum { CHILD_TICKET_BYTES = OUTLETS_BYTES + PATH_MAX + 32 };

/* Lets it exec, with `ticket` as CPROF_JOIN. */
void child_release(const char *ticket);

/* Work to try every so often once the command is executed, until it returns true. */
struct child_chore {
    bool (*attempt)(void *context);
    void *context;
};

/* Passes signals and stops between the child and the outside until it ends. As pid 1 it also reaps
 * orphans, and then ends the namespace's other processes, as the command's end would have. Returns
 * the wait status; *exec_error is an errno if the command never started, else 0. */
int child_wait(pid_t child, struct child_chore chore, int *exec_error);

/* Ends as the child did: dies by its signal, or returns its exit status. Pid 1 cannot signal
 * itself, and returns 128 plus the signal's number. */
int child_imitate(int status);

#endif
