/* glibc's streams reach the kernel through tables of functions. It checks where a table lies, not
 * what it holds, so an entry can be replaced with no code changed, and a call that its buffer
 * satisfies costs nothing. */
#ifndef CPROF_PRELOAD_WRAP_STREAMS_TABLES_H
#define CPROF_PRELOAD_WRAP_STREAMS_TABLES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "preload/sys/compiler.h"

/* The entries that make a system call, in a table's order. */
enum stream_entry {
    STREAM_READ,
    STREAM_WRITE,
    STREAM_SEEK,
    STREAM_CLOSE,
    STREAM_STAT,
    STREAM_SET_BUFFER, /* makes none, and lies before the others */
    STREAM_ENTRIES
};

typedef long stream_function(FILE *stream, long a, long b);

struct stream_tables {
    stream_function *real[STREAM_ENTRIES];
    bool are_replaced;
};

/* Filled in before any entry is replaced. */
extern HIDDEN struct stream_tables stream_tables;

/* Likewise. What the entry for writing calls, whatever other libraries define. */
extern HIDDEN ssize_t (*stream_libc_write)(int descriptor, const void *bytes, size_t size);

/* Replaces the entries in every table for streams on descriptors: narrow, wide, mapped and popen's.
 * Returns NULL, or why nothing was changed. Call it once, from the constructor. */
const char *stream_tables_replace(stream_function *const with[STREAM_ENTRIES]);

/* Puts libc's own entries back. Async-signal-safe. */
void stream_tables_restore(void);

#endif
