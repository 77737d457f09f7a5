/* Finds an instance's attribute. Another thread may be changing the instance, so the answer can be
 * stale, and what it leads to must be checked. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_ATTRIBUTE_H
#define CPROF_PRELOAD_PYTHON_ATTRIBUTE_H

#include "preload/python/peek.h"

/* The words that lead from an object to an attribute's value, and what each held. Only while one is
 * unchanged may the next be read: libc can unmap a large dict's old table unseen. */
struct python_attribute {
    struct python_link {
        uintptr_t address, held; /* the address is 0 for a step that is not needed */
    } links[3];
};

struct python_attribute python_attribute_find(struct peek peek, uintptr_t object, const char *name);

/* 0 if the object has no such attribute. */
INLINE uintptr_t python_attribute_value(const struct python_attribute *attribute)
{
    return attribute->links[2].held;
}

INLINE bool python_attribute_changed(struct peek peek, const struct python_attribute *attribute)
{
    for (const struct python_link *link = attribute->links; link < attribute->links + 3; link++)
        if (link->address && (!peek_holds(peek, link->address, sizeof link->held) ||
                              peek_word(link->address) != link->held))
            return true;
    return false;
}

/* The same for one that has been found, or found unchanged, in the present age of struct peek. */
INLINE bool python_attribute_changed_lately(const struct python_attribute *attribute)
{
    if (!attribute->links[0].address)
        return false;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        uintptr_t address = __atomic_load_n(&attribute->links[i].address, __ATOMIC_RELAXED);
        if (address && UNLIKELY(peek_word(address) != attribute->links[i].held))
            return true;
    }
    return false;
}

#endif
