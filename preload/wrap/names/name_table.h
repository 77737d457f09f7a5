/* The names that this process has given, by their text. It is made at the process's first burst
 * (preload/record/records/burst.h), whose light names are in no other index. A search seldom takes
 * a cache miss, where one of the profile's index takes several. A race may lose an entry, and so
 * give one text two names, which a reader merges. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_NAME_TABLE_H
#define CPROF_PRELOAD_WRAP_NAMES_NAME_TABLE_H

#include <stdbool.h>
#include <string.h>

#include "preload/profile/mapping.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"

enum {
    NAME_TABLE_BUCKETS = 1 << 12,
    NAME_TABLE_BUCKET_SLOTS = 8, /* a cache line */
    NAME_TABLE_FOLDER_BUCKETS = 8,
    NAME_TABLE_TRIES = 4, /* buckets */
};

/* An entry is 0, or has a text's ref, this flag, and the rest of the text's hash above that. */
#define NAME_TABLE_LIGHT ((uint64_t)1 << 32)

/* NULL until it is made. */
extern HIDDEN uint64_t *name_table;

/* Makes it, with the files of the process's records so far. */
void name_table_make(void);

INLINE uint64_t name_table_entry(uint32_t hash, uint64_t ref_and_flag)
{
    return (uint64_t)(hash & ~1U) << 32 | ref_and_flag;
}

INLINE bool name_table_entry_is(uint64_t entry, uint32_t hash, const char *bytes, size_t size)
{
    if ((entry >> 32 ^ hash) > 1)
        return false;
    struct mapped_text text = mapping_text((profile_ref)entry, size);
    return size && text.size == size && !memcmp(text.bytes, bytes, size);
}

INLINE uint64_t *name_table_bucket(uint64_t *table, uint32_t number)
{
    return &table[(size_t)(number % NAME_TABLE_BUCKETS) * NAME_TABLE_BUCKET_SLOTS];
}

/* A folder's files come one after another, so they try a few buckets that are fetched together. */
INLINE uint32_t name_table_first_bucket(uint64_t *table, uint32_t hash, const char *bytes,
                                        size_t size)
{
    while (size && bytes[--size] != '/') {
    }
    uint32_t first = size ? hash_bytes(0, bytes, size) : hash >> 16;
    for (uint32_t i = 0; i < NAME_TABLE_FOLDER_BUCKETS; i++)
        __builtin_prefetch(name_table_bucket(table, first + i));
    return first + (hash >> 4) % NAME_TABLE_FOLDER_BUCKETS;
}

/* The entry for a text, or 0. Then *vacancy is where one belongs, if there is room. */
INLINE uint64_t name_table_find(uint64_t *table, uint32_t hash, const char *bytes, size_t size,
                                uint64_t **vacancy)
{
    uint32_t bucket = name_table_first_bucket(table, hash, bytes, size);
    for (uint32_t tries = 0; tries < NAME_TABLE_TRIES * NAME_TABLE_BUCKET_SLOTS; tries++) {
        if (tries && tries % NAME_TABLE_BUCKET_SLOTS == 0)
            bucket = (hash >> 8) + tries / NAME_TABLE_BUCKET_SLOTS;
        uint64_t *slot =
            name_table_bucket(table, bucket) + (hash / 2 + tries) % NAME_TABLE_BUCKET_SLOTS;
        /* Pairs with the release in name_table_put(): a name that is here has its text. */
        uint64_t entry = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!entry)
            *vacancy = slot;
        if (!entry || name_table_entry_is(entry, hash, bytes, size))
            return entry;
    }
    return 0;
}

INLINE void name_table_put(uint64_t *slot, uint32_t hash, uint64_t ref_and_flag)
{
    __atomic_store_n(slot, name_table_entry(hash, ref_and_flag), __ATOMIC_RELEASE);
}

#endif
