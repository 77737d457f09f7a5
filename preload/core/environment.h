/* The program's arguments and environment, without its getenv, setenv or allocator. */
#ifndef CPROF_PRELOAD_CORE_ENVIRONMENT_H
#define CPROF_PRELOAD_CORE_ENVIRONMENT_H

#include <stdbool.h>

#define ENVIRONMENT_JOIN "CPROF_JOIN"

/* Works before libc has started, when `environ` is still NULL. */
char *const *environment_current(void);

/* The name that the program was started by, without folders. */
const char *environment_program(void);

/* Adds "NAME=VALUE", which must last, to `environ`. False if libc has not set that yet. */
bool environment_add(char *variable);

/* Whether a program that is started with this environment will join the run. */
bool environment_joins(char *const *environment);

/* Makes programs started from now on run untraced. */
void environment_withdraw(void);
bool environment_is_withdrawn(const char *ticket);

#endif
