#include "preload/python/peek.h"

#include <string.h>

enum { LONGEST_STRING = 1024 };
enum { STATE_WIDTH_SHIFT = 2 };
enum { TYPE_IS_STRING = 1 << 28 };

uint32_t peek_doubts;

bool peek_check(struct peek peek, uintptr_t address, size_t size)
{
    uintptr_t end = address + size;
    if (address < UNWIND_PAGE || end < address)
        return false;
    for (uintptr_t page = address & -(uintptr_t)UNWIND_PAGE; page < end; page += UNWIND_PAGE) {
        uint64_t *slot = peek_slot(peek, page), entry = peek.age | page >> PEEK_REGION_BITS;
        if (__atomic_load_n(slot, __ATOMIC_RELAXED) == entry)
            continue;
        if (!unwind_page_is_readable(page))
            return false;
        __atomic_store_n(slot, entry, __ATOMIC_RELAXED);
    }
    return true;
}

static bool is_string_type(struct peek peek, uintptr_t type)
{
    return type == peek.python->string_type ||
           peek_pointer(peek, type + PYTHON_TYPE_FLAGS) & TYPE_IS_STRING;
}

struct peek_items peek_string(struct peek peek, uintptr_t object)
{
    const struct python_layout *layout = &peek.python->layout;
    if (!peek_holds(peek, object, layout->ascii_data) ||
        !is_string_type(peek, peek_word(object + PYTHON_OBJECT_TYPE)))
        return (struct peek_items){0};
    uint32_t state = (uint32_t)peek_int(object + PYTHON_STRING_STATE);
    size_t count = peek_word(object + PYTHON_OBJECT_SIZE);
    struct peek_items items = {.count = count < LONGEST_STRING ? count : LONGEST_STRING,
                               .width = state >> STATE_WIDTH_SHIFT & 7,
                               .is_ascii = state & PYTHON_STRING_ASCII};
    /* An instance of a subclass has a pointer where others have their characters. */
    uintptr_t data = state & PYTHON_STRING_COMPACT
                         ? object + (items.is_ascii ? layout->ascii_data : layout->wide_data)
                         : peek_pointer(peek, object + layout->wide_data);
    if (!items.width || items.width & (items.width - 1) ||
        !peek_holds(peek, data, items.count * items.width + 1))
        return (struct peek_items){0};
    items.bytes = (const uint8_t *)data;
    return items;
}

struct peek_items peek_bytes(struct peek peek, uintptr_t object, size_t most)
{
    if (!peek_holds(peek, object, PYTHON_BYTES_DATA) ||
        peek_word(object + PYTHON_OBJECT_TYPE) != peek.python->bytes_type)
        return (struct peek_items){0};
    size_t count = peek_word(object + PYTHON_OBJECT_SIZE);
    count = count < most ? count : most;
    if (!peek_holds(peek, object + PYTHON_BYTES_DATA, count + 1))
        return (struct peek_items){0};
    return (struct peek_items){(const uint8_t *)object + PYTHON_BYTES_DATA, count, .width = 1};
}

bool peek_string_is(struct peek peek, uintptr_t object, const char *ascii)
{
    struct peek_items items = peek_string(peek, object);
    return items.is_ascii && items.count == strlen(ascii) &&
           !memcmp(items.bytes, ascii, items.count);
}
