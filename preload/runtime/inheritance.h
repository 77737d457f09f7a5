/* The variables by which a new program loads the library and joins the run. Async-signal-safe. */
#ifndef CPROF_PRELOAD_RUNTIME_INHERITANCE_H
#define CPROF_PRELOAD_RUNTIME_INHERITANCE_H

#include <stdbool.h>
#include <stddef.h>

/* Remembers the library's path and the CPROF_ variables, before the program can change its folder
 * or its environment. Call it once the ticket is published; only the first call counts. */
void inheritance_start(void);

/* The path by which a program should load the library, of *size bytes and not NUL-terminated. NULL
 * if this environment, which may be NULL, does not preload it. */
const char *inheritance_library(char *const *environment, size_t *size);

/* Whether an environment that preloads the library needs no mending. */
bool inheritance_is_whole(char *const *environment);

/* Copies an environment into `room`, which has inheritance_copy_bytes(). If the program `loads` the
 * library, the copy names it by its whole path and has the run's variables. Otherwise it does not
 * name it. Strings that did not change are shared. */
char **inheritance_copy(void *room, char *const *environment, bool loads);
size_t inheritance_copy_bytes(char *const *environment);

#endif
