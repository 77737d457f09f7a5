/* The environment that the command inherits. */
#ifndef CPROF_CLI_CMD_RUN_ENVIRONMENT_H
#define CPROF_CLI_CMD_RUN_ENVIRONMENT_H

#include "cli/cmd/run/target.h"

/* Sets a variable to a printf text. Exits when memory is out. */
void environment_set(const char *name, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Has environment_preload() put a subscriber after the library. */
void environment_add_tool(const char *path);

/* Examines the target, and has the loader and NVTX load the library into it where that can work. */
void environment_preload(const char *library, struct target *target);

#endif
