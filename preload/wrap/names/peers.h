/* The one peer that a poll, select or epoll_wait waits for. That is its only descriptor; or its
 * only connection that this process opened, if the rest are what a client uses to wake itself:
 * pipes, socket pairs and event descriptors. Any other wait is an event loop's, and gets 0.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_PEERS_H
#define CPROF_PRELOAD_WRAP_NAMES_PEERS_H

#include <poll.h>

#include "preload/wrap/names/name.h"

/* A wait on more descriptors than this has no one peer. */
enum { PEERS_MOST_WATCHED = 4 };

/* `accepted` says that the kernel has read the array. */
file_name peers_of_poll(const struct pollfd *polled, unsigned long count, bool accepted);

/* Only before the call, which overwrites its three sets. */
file_name peers_of_select(int limit, const long sets[3]);

file_name peers_of_epoll(int epoll);

/* Each tells of a call that succeeded. */
void peers_note_connect(int descriptor, file_name name);
void peers_note_new_epoll(int epoll);
void peers_note_epoll_change(int epoll, int operation, int descriptor);

#endif
