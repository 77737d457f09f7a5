/* The descriptors through which the program has taken record locks (fcntl, lockf). A process loses
 * those locks when it closes any descriptor of the file, so cprof must not open such a file itself.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_RECORD_LOCKS_H
#define CPROF_PRELOAD_WRAP_NAMES_RECORD_LOCKS_H

#include <sys/stat.h>

/* Makes no system call. */
void record_locks_note(int descriptor);

/* One of those descriptors that is open on this file, or -1. */
int record_locks_descriptor(const struct stat *file);

#endif
