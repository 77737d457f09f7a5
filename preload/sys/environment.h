/* The program's arguments and environment, without its getenv, setenv or allocator. */
#ifndef CPROF_PRELOAD_SYS_ENVIRONMENT_H
#define CPROF_PRELOAD_SYS_ENVIRONMENT_H

#include <stdbool.h>

#define ENVIRONMENT_JOIN "CPROF_JOIN"

/* Works before libc has started, when `environ` is still NULL. */
char *const *environment_current(void);

/* The arguments where the kernel put them, which the program may have written over. */
char *const *environment_arguments(void);
long environment_argument_count(void);

/* The name that the program was started by, without folders. */
const char *environment_program(void);

/* The path that was given to exec, and argv[0]. The first call of environment_program() copies
 * both, so they outlast a process title. */
const char *environment_executable(void);
const char *environment_first_word(void);

/* Adds "NAME=VALUE", which must last, to `environ`. False if libc has not set that yet. */
bool environment_add(char *variable);

/* Makes programs started from now on run untraced. */
void environment_withdraw(void);
bool environment_is_withdrawn(const char *ticket);

#endif
