#include "preload/python/attribute.h"

#define WORD sizeof(uintptr_t)

enum { MOST_ATTRIBUTES = 256 };
enum { TYPE_HAS_INLINE_VALUES = 1 << 2, TYPE_HAS_MANAGED_DICT = 1 << 4 };

/* A dict's entries, each of which ends in a key and a value. */
struct entries {
    uintptr_t start;
    size_t count, bytes_each;
};

/* They follow the head of a PyDictKeysObject and its index. */
static struct entries entries_of(struct peek peek, uintptr_t keys)
{
    if (!keys || !peek_holds(peek, keys, 5 * WORD))
        return (struct entries){0};
    if (peek.python->layout.attributes == ATTRIBUTES_IN_DICT) {
        size_t slots = peek_word(keys + WORD);
        size_t slot_bytes = slots > UINT16_MAX ? 4 : slots > UINT8_MAX ? 2 : 1;
        return (struct entries){keys + 5 * WORD + slots * slot_bytes, peek_word(keys + 4 * WORD),
                                3 * WORD};
    }
    const uint8_t *head = (const uint8_t *)keys + WORD;
    unsigned index_bits = head[1] % 32, has_only_strings = head[2];
    return (struct entries){keys + 4 * WORD + (1UL << index_bits), peek_word(keys + 3 * WORD),
                            has_only_strings ? 2 * WORD : 3 * WORD};
}

/* Instances of a class may share their keys, and then each has an array of `values`. */
static uintptr_t find(struct peek peek, uintptr_t keys, uintptr_t values, const char *name)
{
    struct entries entries = entries_of(peek, keys);
    if (values && peek.python->layout.attributes == ATTRIBUTES_INLINE)
        values += WORD; /* past their counts */
    for (size_t i = 0; i < entries.count && i < MOST_ATTRIBUTES; i++) {
        uintptr_t value = entries.start + (i + 1) * entries.bytes_each - WORD;
        if (peek_string_is(peek, peek_pointer(peek, value - WORD), name))
            return values ? values + i * WORD : value;
    }
    return 0;
}

static struct python_link link_at(struct peek peek, uintptr_t address)
{
    if (!peek_holds(peek, address, sizeof address))
        return (struct python_link){0};
    return (struct python_link){address, peek_word(address)};
}

static struct python_attribute find_in_dict(struct peek peek, struct python_link dict,
                                            const char *name)
{
    if (!dict.held)
        return (struct python_attribute){{dict}};
    struct python_link keys = link_at(peek, dict.held + PYTHON_DICT_KEYS);
    struct python_link values = link_at(peek, dict.held + PYTHON_DICT_VALUES);
    return (struct python_attribute){{dict, values.held ? values : keys,
                                      link_at(peek, find(peek, keys.held, values.held, name))}};
}

struct python_attribute python_attribute_find(struct peek peek, uintptr_t object, const char *name)
{
    const struct python_layout *layout = &peek.python->layout;
    uintptr_t type = peek_pointer(peek, object + PYTHON_OBJECT_TYPE);
    uintptr_t flags = peek_pointer(peek, type + PYTHON_TYPE_FLAGS);
    if (layout->attributes == ATTRIBUTES_IN_DICT || !(flags & TYPE_HAS_MANAGED_DICT)) {
        uintptr_t offset = peek_pointer(peek, type + PYTHON_TYPE_DICT_OFFSET);
        return find_in_dict(peek, link_at(peek, object + offset), name);
    }
    struct python_link dict = link_at(peek, object - 3 * WORD);
    uintptr_t values = 0;
    if (layout->attributes == ATTRIBUTES_BESIDE_DICT)
        values = peek_pointer(peek, object - 4 * WORD);
    else if (layout->attributes == ATTRIBUTES_TAGGED && dict.held & 1)
        values = dict.held + 1;
    else if (layout->attributes == ATTRIBUTES_INLINE && !dict.held &&
             flags & TYPE_HAS_INLINE_VALUES)
        values = object + peek_pointer(peek, type + PYTHON_TYPE_BASIC_SIZE);
    if (!values)
        return find_in_dict(peek, dict, name);
    /* The values stay where they are until the object gets a dict. */
    uintptr_t keys = peek_pointer(peek, type + layout->type_shared_keys);
    return (struct python_attribute){{dict, {0}, link_at(peek, find(peek, keys, values, name))}};
}
