/* How many bytes a call took from a stream, for the scanf family, which does not say. It is worked
 * out from the stream's buffer, with no lock and no system call. A call that fills the buffer more
 * than once, as on an unbuffered stream, is credited with the first and the last fill alone. */
#ifndef CPROF_PRELOAD_WRAP_CALL_STREAM_MARK_H
#define CPROF_PRELOAD_WRAP_CALL_STREAM_MARK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "preload/sys/hash.h"

struct stream_mark {
    const char *next, *end;
    uint32_t sample; /* of the buffer's first bytes, which a fill replaces */
};

/* A NULL or wide stream has no mark. */
static inline struct stream_mark stream_mark(const FILE *stream)
{
    enum { SAMPLE_BYTES = 32 };
    if (!stream || stream->_mode > 0)
        return (struct stream_mark){0};
    struct stream_mark mark = {stream->_IO_read_ptr, stream->_IO_read_end, 0};
    const char *start = stream->_IO_buf_base;
    if (start && mark.end > start && mark.end <= stream->_IO_buf_end)
        mark.sample = hash_bytes(
            0, start, mark.end - start < SAMPLE_BYTES ? (size_t)(mark.end - start) : SAMPLE_BYTES);
    return mark;
}

/* glibc gives such a stream a buffer of one byte. */
static inline bool stream_is_unbuffered(const FILE *stream)
{
    return stream && stream->_mode <= 0 && stream->_IO_buf_end - stream->_IO_buf_base == 1;
}

static inline uint64_t stream_distance(const char *from, const char *to)
{
    return from && to > from && to - from < INT32_MAX ? (uint64_t)(to - from) : 0;
}

/* `advanced` says that the call surely took something. */
static inline uint64_t stream_bytes_since(const FILE *stream, struct stream_mark before,
                                          bool advanced)
{
    struct stream_mark now = stream_mark(stream);
    bool same_fill = now.end == before.end && now.sample == before.sample &&
                     (now.next > before.next || (now.next == before.next && !advanced));
    if (same_fill)
        return stream_distance(before.next, now.next);
    return stream_distance(before.next, before.end) +
           (now.next ? stream_distance(stream->_IO_read_base, now.next) : 0);
}

#endif
