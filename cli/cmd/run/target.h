/* The file that a command names, and whether the library can get into it. */
#ifndef CPROF_CLI_CMD_RUN_TARGET_H
#define CPROF_CLI_CMD_RUN_TARGET_H

#include <limits.h>
#include <stdbool.h>

/* As env(1) and timeout(1) have them. */
enum { EXIT_CANNOT_START = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

struct target {
    char path[PATH_MAX];
    char image[PATH_MAX]; /* what the kernel loads: the path, or a script's interpreter */
    const char *warning;  /* what to say after the image's name, or NULL */
    bool foreign;         /* its loader would fail on the library, or complain of it */
    char phrase[96];      /* room for the warning */
};

/* Searches PATH as execvp() does. Returns 0 or an errno. */
int target_find(struct target *target, const char *command);

/* Fills in the rest, for a target that was found. */
void target_examine(struct target *target, const char *library);

/* Says why a command did not start, and returns the exit status for that. */
int target_refused(const char *command, int error);

#endif
