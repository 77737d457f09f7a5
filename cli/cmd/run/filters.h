/* A seccomp filter cannot be read back, and may kill at a call that it does not expect. */
#ifndef CPROF_CLI_CMD_RUN_FILTERS_H
#define CPROF_CLI_CMD_RUN_FILTERS_H

/* If the command is under a filter, has a child make the system calls that CPU samples need.
 * Returns the number of filters if it came through, and else 0. */
unsigned filters_try(void);

#endif
