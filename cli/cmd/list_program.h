/* cprof list --program: what patterns would match in a program. */
#ifndef CPROF_CLI_CMD_LIST_PROGRAM_H
#define CPROF_CLI_CMD_LIST_PROGRAM_H

#include <stdbool.h>

/* With no pattern lists, shows every call between modules. Returns the exit status. */
int list_program(const char *program, bool inside, char **lists, int count);

#endif
