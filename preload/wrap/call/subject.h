/* What a call is about: a file, a socket or a lock. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_CALL_SUBJECT_H
#define CPROF_PRELOAD_WRAP_CALL_SUBJECT_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "preload/wrap/call/call.h"
#include "preload/wrap/names/name.h"

/* Sets call->probe.subject and call->file. A path or an address is safe to read only once the
 * kernel has read it, and asking for that takes a system call. So a busy thread sets
 * call->subject_is_late instead, where the call itself can be left to show it. */
void subject_find(struct wrap_call *call);

/* As in readlink(path, path, size). */
INLINE bool subject_may_overwrite_path(const struct catalog_row *row, const long *arguments,
                                       int index)
{
    long path = arguments[index];
    bool may = false;
#pragma GCC unroll 4
    for (int i = 1; i < CATALOG_ARGUMENTS - 1; i++)
        may |= i > index && row->arguments[i] &&
               (arguments[i] == path || (row->arguments[i] == ARG_BUFFER &&
                                         (size_t)(path - arguments[i]) < (size_t)arguments[i + 1]));
    return may;
}

INLINE bool subject_may_wait_for_fifo(long open_flags)
{
    return !(open_flags & (O_NONBLOCK | O_DIRECTORY | O_PATH)) &&
           (open_flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
}

/* Whether the path at `index` will mean the same after the call, and need not be on show while it
 * lasts. */
INLINE bool subject_path_can_wait(const struct catalog_row *row, const long *arguments, int index)
{
    if (row->effect == DOES_OPEN)
        return row->arguments[index + 1] == ARG_OFLAGS &&
               !subject_may_wait_for_fifo(arguments[index + 1]);
    /* scandir runs the program's code, rmdir may remove the working folder, and utimensat succeeds
     * without reading its path when it has nothing to change. */
    uint32_t op = row->base;
    if (op == CATALOG_scandir || op == CATALOG_scandirat || op == CATALOG_rmdir ||
        op == CATALOG_utimensat)
        return false;
    return row->effect == DOES_OPEN_FOLDER ||
           (row->effect == DOES_NOTHING && !subject_may_overwrite_path(row, arguments, index));
}

/* Whether only the look-up of a path can lead to an error. */
INLINE bool subject_error_is_of_look_up(uint32_t error)
{
    return error == ENOENT || error == EEXIST || error == ENODATA;
}

/* For such a call, once its result is decoded: whether the next has anything to find. */
bool subject_may_change(const struct wrap_call *call);
void subject_find_late(struct wrap_call *call);

/* A FIFO has a path as a file does, but a call on it waits for a peer. The second tells the record
 * of a call that has begun; the third finds out whether an open that succeeded had waited so. */
bool subject_is_read_fifo(const struct wrap_call *call);
void subject_mark_fifo(const struct wrap_call *call);
void subject_note_open(const struct wrap_call *call, uint64_t end_ticks);

/* The name of the call's file, which a call that is not recorded has not looked up yet. */
file_name subject_file(struct wrap_call *call);

/* A folded name for a path that is not read. Each has a weight of its own, so that a descriptor
 * that is used much still earns its name. */
file_name subject_unnamed_file(void);

/* The call's stream, or NULL. */
FILE *subject_stream(const struct wrap_call *call);

/* The descriptor behind the call's ARG_FD, stream or folder, or -1. */
int subject_descriptor(const struct wrap_call *call);

/* The descriptor of a FILE or a DIR, which may be NULL; -1 if it has none. */
int subject_folder_descriptor(void *folder);
static inline int subject_stream_descriptor(const FILE *stream)
{
    /* fileno() would set errno. A stream on memory may leave the field 0, without being a file. */
    enum { IS_FILE = 0x2000 };
    return stream && stream->_flags & IS_FILE && stream->_fileno >= 0 ? stream->_fileno : -1;
}

#endif
