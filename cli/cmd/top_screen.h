/* The full-screen view of `cprof top`. */
#ifndef CPROF_CLI_CMD_TOP_SCREEN_H
#define CPROF_CLI_CMD_TOP_SCREEN_H

#include "cli/cmd/top_watch.h"

/* Runs until the user quits. Returns the exit status. */
int top_screen_run(struct watch *watch);

#endif
