/* Reads the numbers of an unwind table, trusting none of its lengths or pointers. The encodings are
 * those of the Linux Standard Base, "Exception Frames". */
#ifndef CPROF_PRELOAD_UNWIND_CURSOR_H
#define CPROF_PRELOAD_UNWIND_CURSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/unwind/memory.h"

/* One reading of one module. After a failure, every read gives 0. */
struct table_source {
    struct unwind_window latest;
    uintptr_t pages[4];                     /* lately found readable */
    uintptr_t lasting_start, lasting_bytes; /* the module, if it can never be unloaded */
    unsigned next_page;
    bool failed;
};

struct cursor {
    struct table_source *source;
    uintptr_t at, end;
};

enum pointer_encoding {
    POINTER_WORD = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORM = 0x0f,
    POINTER_FROM_ITSELF = 0x10,
    POINTER_FROM_HEADER = 0x30,
};

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return cursor->at < cursor->end && !cursor->source->failed;
}

/* Marks the reading as failed, and returns 0. */
uint64_t cursor_fail(struct cursor *cursor);

/* Whether memory holds the next `size` bytes. */
bool cursor_can_read(struct cursor *cursor, unsigned size);

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, unsigned size)
{
    const struct unwind_window *latest = &cursor->source->latest;
    uintptr_t at = cursor->at;
    if (UNLIKELY(!cursor_has_more(cursor) || cursor->end - at < size) ||
        (UNLIKELY(at - latest->start >= latest->bytes) && !cursor_can_read(cursor, size)))
        return cursor_fail(cursor);
    cursor->at += size;
    uint64_t value = 0;
    __builtin_memcpy(&value, (const void *)at, size);
    return value;
}

static inline int64_t cursor_extend_sign(uint64_t value, unsigned bits)
{
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static inline int64_t cursor_signed(struct cursor *cursor, unsigned size)
{
    return cursor_extend_sign(cursor_unsigned(cursor, size), 8 * size);
}

uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
uintptr_t cursor_pointer(struct cursor *cursor, unsigned encoding);

/* Skips `size` bytes, and returns a cursor over them. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);

#endif
