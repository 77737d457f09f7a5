/* Names for sockets: tcp:127.0.0.1:80, udp:[::1]:53, unix:/run/app.sock. A connection takes the
 * address that accepted it, or else its peer's. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_SOCKETS_H
#define CPROF_PRELOAD_WRAP_NAMES_SOCKETS_H

#include "preload/wrap/names/name.h"

/* Asks the kernel. `earned` is as for name_of_text(). */
file_name sockets_name(int descriptor, bool earned);

/* The name of a socket that socket() or socketpair() has just made. */
file_name sockets_name_new(int domain, int type, bool pair);

/* The name that a socket would have at an address that the program passed, and that can be read.
 * One that says nothing gives "unconnected" if it `disconnects`, and else 0. */
file_name sockets_name_at(int descriptor, const void *address, unsigned size, bool disconnects);

/* Remembers a listening address, for programs that inherit its connections. */
void sockets_note_listener(int descriptor);

#endif
