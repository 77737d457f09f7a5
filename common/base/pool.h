/* Memory that is never freed piece by piece, and the containers built on it. Nothing here fails
 * loudly: without memory an operation returns NULL or does nothing, and `exhausted` is set. */
#ifndef CPROF_COMMON_BASE_POOL_H
#define CPROF_COMMON_BASE_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pool {
    void *(*grow)(struct pool *pool, size_t size); /* zeroed, aligned to 8; may return NULL */
    void *context;
    char *next;
    size_t left, last_block;
    bool exhausted;
};

/* Zeroed, and aligned to 8. */
void *pool_take(struct pool *pool, size_t size);

/* A growing array of pointers. Zero is empty. */
struct list {
    void **items;
    size_t count, capacity;
};

/* Declares `item`, a pointer to `type`, for each item in turn. */
#define LIST_EACH(type, item, list)                                                                \
    for (type * item, *const *item##_at = (type *const *)(list)->items,                            \
                             *const *item##_end = item##_at ? item##_at + (list)->count : NULL;    \
         item##_at != item##_end && (item = *item##_at); item##_at++)

bool list_add(struct list *list, struct pool *pool, const void *item);

/* Appends a new, zeroed item. */
void *list_add_new(struct list *list, struct pool *pool, size_t size);

typedef bool list_precedes(const void *a, const void *b, const void *context);

/* Stable. */
void list_sort(struct list *list, struct pool *pool, list_precedes *precedes, const void *context);

/* A hash table of entries that begin with their key and never move. Keys are compared as bytes, so
 * they must have no padding. Zero is empty. */
struct map {
    struct list entries; /* in order of arrival; may be sorted */
    struct map_slot *slots;
    size_t slot_count;
};

void *map_find(const struct map *map, const void *key, size_t key_size);

/* Says that a key will soon be looked for, in a map that is too large for the caches. */
void map_prefetch(const struct map *map, const void *key, size_t key_size);

/* Makes room for so many entries in all, which spares growing step by step. */
bool map_reserve(struct map *map, struct pool *pool, size_t count);

/* Finds the entry, or adds one that is zero after its key. */
void *map_get(struct map *map, struct pool *pool, const void *key, size_t key_size,
              size_t entry_size);

#endif
