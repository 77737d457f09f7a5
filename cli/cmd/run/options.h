/* The options of `cprof run`, which reach the library as its variables. */
#ifndef CPROF_CLI_CMD_RUN_OPTIONS_H
#define CPROF_CLI_CMD_RUN_OPTIONS_H

#include "cli/cmd/command.h"
#include "common/settings/settings.h"

/* Puts the flags into the environment, fills `settings` from it and returns the command's words.
 * Exits with EXIT_USAGE on a bad flag or variable. */
char **options_apply(int argc, char **argv, struct settings *settings);

/* The same for another command that takes the settings, but no --tool. `take` gets the index of
 * each of its `own` options. Returns the operands. */
char **options_read(int argc, char **argv, struct settings *settings,
                    const struct command_syntax *own, void (*take)(int index));

#endif
