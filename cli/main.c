/* The command's entry: finds the subcommand, and runs it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cmd/command.h"
#include "cli/term/message.h"
#include "cli/term/progress.h"

static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
#define COMMAND(name, summary) {#name, summary, cmd_##name},
#include "cli/cmd/commands.def"
    {0},
};

static void print_help(FILE *out)
{
    fputs("Usage: cprof COMMAND [ARGUMENT...]\n\n"
          "Count and time the calls that an unmodified program makes.\n\n"
          "Commands:\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-8s %s\n", command->name, command->summary);
    fputs("\nStart with 'cprof run -- ./app'. 'cprof COMMAND --help' lists a command's options,\n"
          "and 'cprof --version' gives the release.\n",
          out);
}

static int run_command(int argc, char **argv)
{
    for (const struct command *command = commands; command->name; command++)
        if (!strcmp(argv[0], command->name))
            return command->run(argc, argv);
    message("unknown command '%s'; 'cprof --help' lists them, and 'cprof run -- PROGRAM' traces "
            "a program",
            argv[0]);
    return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    bool help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (help && argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    if (help)
        print_help(stdout);
    else if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V"))
        puts("cprof " CPROF_VERSION);
    else
        return run_command(argc - 1, argv + 1);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    progress_end();
    if (fflush(stdout) || ferror(stdout)) {
        message("cannot write the output: %s", strerror(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
