#include "preload/unwind/table.h"

static struct cursor cursor_at(struct table_source *source, uintptr_t address)
{
    return (struct cursor){source, address, UINTPTR_MAX};
}

/* The index has two numbers for each function, its start and its entry, sorted by the first. */
static uintptr_t index_item(const struct cursor *index, uintptr_t header, uint64_t number)
{
    struct cursor item = cursor_at(index->source, index->at + 4 * number);
    return header + (uintptr_t)cursor_signed(&item, 4);
}

/* The entry of the last function that starts at or before `address`, or 0. */
static uintptr_t search_index(struct table_source *source, uintptr_t header, uintptr_t address)
{
    struct cursor index = cursor_at(source, header);
    uint64_t version = cursor_unsigned(&index, 1);
    unsigned section_encoding = cursor_unsigned(&index, 1);
    unsigned count_encoding = cursor_unsigned(&index, 1);
    if (version != 1 || cursor_unsigned(&index, 1) != (POINTER_FROM_HEADER | POINTER_S32))
        return 0;
    cursor_pointer(&index, section_encoding);
    uint64_t low = 0, high = (uint32_t)cursor_pointer(&index, count_encoding);
    while (low < high && !source->failed) {
        uint64_t middle = (low + high) / 2;
        if (index_item(&index, header, 2 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index_item(&index, header, 2 * low - 1) : 0;
}

static struct cursor open_record(struct table_source *source, uintptr_t address)
{
    /* Far beyond any real entry; it bounds the time that a damaged one can take. */
    enum { MOST_BYTES = 1 << 20 };
    struct cursor cursor = cursor_at(source, address);
    uint64_t size = cursor_unsigned(&cursor, 4);
    return cursor_take(&cursor, size > MOST_BYTES ? cursor_fail(&cursor) : size);
}

/* Each letter after the "z" of an augmentation string says what comes next in `extras`. */
static void read_extras(struct table_entry *entry, struct cursor letters, struct cursor extras)
{
    for (uint64_t letter; (letter = cursor_unsigned(&letters, 1));) {
        if (letter == 'R')
            entry->pointer_encoding = cursor_unsigned(&extras, 1);
        else if (letter == 'P')
            cursor_pointer(&extras, cursor_unsigned(&extras, 1) & POINTER_FORM);
        else if (letter == 'L')
            cursor_unsigned(&extras, 1);
        else if (letter == 'S')
            entry->is_signal_frame = true;
    }
}

static bool read_common(struct table_entry *entry, struct cursor record)
{
    uint64_t id = cursor_unsigned(&record, 4), version = cursor_unsigned(&record, 1);
    uint64_t first_letter = cursor_unsigned(&record, 1);
    if (id || (version != 1 && version != 3) || (first_letter && first_letter != 'z'))
        return false;
    struct cursor letters = record;
    while (first_letter && cursor_unsigned(&record, 1)) {
    }
    entry->code_unit = cursor_uleb(&record);
    entry->data_unit = cursor_sleb(&record);
    entry->return_column = version == 1 ? cursor_unsigned(&record, 1) : cursor_uleb(&record);
    if ((entry->has_extras = first_letter))
        read_extras(entry, letters, cursor_take(&record, cursor_uleb(&record)));
    entry->common_program = record;
    return true;
}

bool table_find(struct table_source *source, uintptr_t header, uintptr_t address,
                struct table_entry *entry)
{
    *entry = (struct table_entry){0};
    uintptr_t found = header ? search_index(source, header, address) : 0;
    if (!found)
        return false;
    struct cursor record = open_record(source, found);
    uintptr_t here = record.at;
    if (!read_common(entry, open_record(source, here - cursor_unsigned(&record, 4))))
        return false;
    entry->start = cursor_pointer(&record, entry->pointer_encoding);
    entry->bytes = cursor_pointer(&record, entry->pointer_encoding & POINTER_FORM);
    if (entry->has_extras)
        cursor_take(&record, cursor_uleb(&record));
    entry->program = record;
    return !source->failed && address - entry->start < entry->bytes;
}
