/* Objects that the whole process tree shares, found by their contents. Lock-free and
 * async-signal-safe. Each function returns 0 when the profile is full. */
#ifndef CPROF_PRELOAD_PROFILE_INTERN_H
#define CPROF_PRELOAD_PROFILE_INTERN_H

#include <stdbool.h>
#include <stddef.h>

#include "common/store/store.h"

enum intern_kind {
    INTERN_TEXT,
    INTERN_MODULE,
    INTERN_SITE,
    INTERN_STACK,
    INTERN_OP,
    INTERN_NODE,
    INTERN_ALIKE,
    INTERN_GAP,
    INTERN_LISTENER,
    INTERN_SECTION,
    INTERN_CPU_FRAME,
    INTERN_CPU_SAMPLES,
    INTERN_HEIRLOOM,
    INTERN_MARKS,
};

/* The object that starts with these `key_size` bytes. A new one is `size` bytes, the rest zero;
 * with a `size` of 0 none is made. */
profile_ref intern_object(enum intern_kind kind, const void *key, size_t key_size, size_t size,
                          enum store_need need);

/* Where a ref is kept under this key, for a later process to find; it is 0 at first. NULL if there
 * is no room, or no such place and not `may_add`. The key's size is a multiple of 4. */
profile_ref *intern_place(enum intern_kind kind, const void *key, size_t key_size, bool may_add);

static inline profile_ref *intern_heirloom(const void *key, size_t key_size, bool may_add)
{
    return intern_place(INTERN_HEIRLOOM, key, key_size, may_add);
}

profile_ref intern_text(const char *bytes, size_t size, enum store_need need);
profile_ref intern_find_text(const char *bytes, size_t size);
profile_ref intern_string(const char *string, enum store_need need);

/* The listed section of this name, with room for its data, or NULL. */
struct profile_section *intern_section(const char *name, size_t data_bytes);

#endif
