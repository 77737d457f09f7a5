#include "preload/unwind/cursor.h"

uint64_t cursor_fail(struct cursor *cursor)
{
    cursor->source->failed = true;
    return 0;
}

static bool can_read(struct table_source *source, uintptr_t address)
{
    enum { PAGES = sizeof source->pages / sizeof *source->pages };
    uintptr_t last_byte = address | (UNWIND_PAGE - 1);
    for (unsigned i = 0; i < PAGES; i++)
        if (source->pages[i] == last_byte)
            return true;
    if (!(address - source->lasting_start < source->lasting_bytes
              ? unwind_lasting_page_is_readable(address)
              : unwind_page_is_readable(address)))
        return false;
    source->pages[source->next_page++ % PAGES] = last_byte;
    return true;
}

bool cursor_can_read(struct cursor *cursor, unsigned size)
{
    struct table_source *source = cursor->source;
    uintptr_t at = cursor->at, last = at + size - 1;
    if (!can_read(source, at) ||
        (last / UNWIND_PAGE != at / UNWIND_PAGE && !can_read(source, last)))
        return false;
    source->latest = unwind_window_around(last);
    return true;
}

static uint64_t read_leb(struct cursor *cursor, unsigned *bits)
{
    uint64_t value = 0;
    for (*bits = 7; *bits <= 70; *bits += 7) {
        uint64_t byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << (*bits - 7);
        if (byte < 0x80)
            return value;
    }
    return cursor_fail(cursor);
}

uint64_t cursor_uleb(struct cursor *cursor)
{
    unsigned bits;
    return read_leb(cursor, &bits);
}

int64_t cursor_sleb(struct cursor *cursor)
{
    unsigned bits;
    uint64_t value = read_leb(cursor, &bits);
    return cursor_extend_sign(value, bits);
}

uintptr_t cursor_pointer(struct cursor *cursor, unsigned encoding)
{
    unsigned form = encoding & POINTER_FORM, origin = encoding & ~(unsigned)POINTER_FORM;
    if (origin && origin != POINTER_FROM_ITSELF)
        return cursor_fail(cursor);
    uintptr_t base = origin ? cursor->at : 0;
    switch (form) {
    case POINTER_WORD:
        return base + cursor_unsigned(cursor, sizeof base);
    case POINTER_ULEB:
        return base + cursor_uleb(cursor);
    case POINTER_SLEB:
        return base + (uintptr_t)cursor_sleb(cursor);
    case POINTER_U16 ... POINTER_U64:
        return base + cursor_unsigned(cursor, 2U << (form - POINTER_U16));
    case POINTER_S16 ... POINTER_S64:
        return base + (uintptr_t)cursor_signed(cursor, 2U << (form - POINTER_S16));
    default:
        return cursor_fail(cursor);
    }
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->at > cursor->end || size > cursor->end - cursor->at)
        size = cursor_fail(cursor);
    cursor->at += size;
    return (struct cursor){cursor->source, cursor->at - size, cursor->at};
}
