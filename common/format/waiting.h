/* When a read is a wait for something to do, and not work. The recorder and the report share the
 * rule, so that each ranks a slow call in the same list. */
#ifndef CPROF_COMMON_FORMAT_WAITING_H
#define CPROF_COMMON_FORMAT_WAITING_H

#include <stdbool.h>
#include <string.h>

/* A call that takes this long on a peer or a lock was blocked by it. */
enum { WAITING_LEAST_NS = 100000 };

/* Whether a file of this name gives data only when another party sends some: a pipe, a socket or a
 * terminal. Async-signal-safe. */
static inline bool waiting_is_for_peer(const char *file)
{
    return file[0] != '/' || !strncmp(file, "/dev/pts/", strlen("/dev/pts/")) ||
           !strncmp(file, "/dev/tty", strlen("/dev/tty"));
}

#endif
