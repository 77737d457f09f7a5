/* The commands, and the option handling that they share. */
#ifndef CPROF_CLI_CMD_COMMAND_H
#define CPROF_CLI_CMD_COMMAND_H

#include <stdbool.h>

/* argv[0] is the command's name. Each returns the exit status; main() then checks stdout. */
#define COMMAND(name, summary) int cmd_##name(int argc, char **argv);
#include "cli/cmd/commands.def"

struct command_option {
    const char *flag;  /* without its dashes; NULL ends a list */
    char letter;       /* or 0 */
    const char *value; /* its name in the help; NULL if it takes none */
    const char *help;
};

struct command_syntax {
    const char *usage; /* "[OPTIONS] [PROFILE...]" */
    const char *about; /* paragraphs for --help, ending in a newline */
    const struct command_option *options;
    bool options_first; /* the first operand ends the options */
};

/* The index in syntax->options of the next option, with its value in optarg, or -1 when only the
 * operands from argv[optind] on are left. Exits after --help, and with EXIT_USAGE on a bad option.
 */
int command_next_option(const struct command_syntax *syntax, int argc, char **argv);

#endif
