#include "preload/wrap/streams/last_flush.h"

#include <stdio.h>

#include "preload/sys/elf.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/lane.h"
#include "preload/wrap/streams/tables.h"

enum { STREAM_UNBUFFERED = 2 }; /* in _flags, and part of glibc's ABI */

static struct {
    void (*finish)(int status);
    int status;
    const struct lane *lane;
} awaited;

/* Only streams on descriptors have our tables, and exit() takes the buffer from each that it has
 * flushed. It takes the list's lock too, so this waits for nothing more. */
static bool output_is_left(void)
{
    /* Few processes come here, so the others are spared the imports. */
    void (*lock)(void) = elf_in_libc("_IO_list_lock", NULL);
    void (*unlock)(void) = elf_in_libc("_IO_list_unlock", NULL);
    FILE *(*first)(void) = elf_in_libc("_IO_iter_begin", NULL);
    size_t (*pending)(FILE *) = elf_in_libc("__fpending", NULL);
    if (!lock || !unlock || !first || !pending)
        return false;
    lock();
    FILE *stream = first();
    while (stream && (stream->_fileno < 0 || stream->_flags & STREAM_UNBUFFERED || !stream->_mode ||
                      !pending(stream)))
        stream = stream->_chain;
    unlock();
    return stream;
}

bool last_flush_await(void (*finish)(int status), int status)
{
    if (!stream_tables.are_replaced || !lane_locals.own || !output_is_left())
        return false;
    awaited.finish = finish;
    awaited.status = status;
    __atomic_store_n(&awaited.lane, lane_locals.own, __ATOMIC_RELAXED);
    return true;
}

void last_flush_check(void)
{
    const struct lane *lane = __atomic_load_n(&awaited.lane, __ATOMIC_RELAXED);
    if (LIKELY(!lane) || bare_is_caller() || lane != lane_locals.own)
        return;
    __atomic_store_n(&awaited.lane, NULL, __ATOMIC_RELAXED);
    awaited.finish(awaited.status);
}
