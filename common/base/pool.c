#include "common/base/pool.h"

#include <string.h>

#include "common/base/amounts.h"

enum { FIRST_BLOCK_BYTES = 2048, SMALL_BLOCK_BYTES = 16 << 10, LARGEST_BLOCK_BYTES = 128 << 10 };

static void *grow(struct pool *pool, size_t size)
{
    void *block = pool->grow(pool, size);
    pool->exhausted |= !block;
    return block;
}

/* A traced process pays for each page of the last block, used or not. */
static size_t next_block_bytes(size_t last)
{
    if (last < SMALL_BLOCK_BYTES)
        return last ? last * 2 : FIRST_BLOCK_BYTES;
    return least_of(last + last / 256 * 64, LARGEST_BLOCK_BYTES);
}

void *pool_take(struct pool *pool, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > pool->left || !pool->next) {
        size_t block = next_block_bytes(pool->last_block);
        if (size > block / 2)
            return grow(pool, size);
        char *fresh = grow(pool, block);
        if (!fresh)
            return NULL;
        pool->next = fresh;
        pool->left = pool->last_block = block;
    }
    void *piece = pool->next;
    pool->next += size;
    pool->left -= size;
    return piece;
}

bool list_add(struct list *list, struct pool *pool, const void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? list->capacity * 2 : 4;
        void **items = pool_take(pool, capacity * sizeof *items);
        if (!items)
            return false;
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
    return true;
}

void *list_add_new(struct list *list, struct pool *pool, size_t size)
{
    void *item = pool_take(pool, size);
    return item && list_add(list, pool, item) ? item : NULL;
}

struct sorting {
    list_precedes *precedes;
    const void *context;
    void **spare;
};

static void merge_sort(void **items, size_t count, const struct sorting *how)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(items, half, how);
    merge_sort(items + half, count - half, how);
    if (!how->precedes(items[half], items[half - 1], how->context))
        return;
    memcpy(how->spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool take_right =
            right < count && how->precedes(items[right], how->spare[left], how->context);
        items[to] = take_right ? items[right++] : how->spare[left++];
    }
}

void list_sort(struct list *list, struct pool *pool, list_precedes *precedes, const void *context)
{
    void *small[32];
    size_t spare_bytes = list->count / 2 * sizeof *small;
    struct sorting how = {precedes, context,
                          spare_bytes <= sizeof small ? small : pool_take(pool, spare_bytes)};
    if (how.spare)
        merge_sort(list->items, list->count, &how);
}

struct map_slot {
    void *entry;
    uint32_t hash, key_size;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static uint32_t hash_of(const unsigned char *key, size_t size)
{
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, key += sizeof word) {
        memcpy(&word, key, sizeof word);
        if (word) /* most of a row's key is not */
            hash = mix(hash, word + size);
    }
    for (word = 0; size; size--)
        word = word << 8 | key[size - 1];
    return (uint32_t)(mix(hash, word) >> 32);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct map_slot *probe(const struct map *map, uint32_t hash, const void *key, size_t size)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->slot_count - 1)];
        if (!slot->entry ||
            (slot->hash == hash && slot->key_size == size && memcmp(slot->entry, key, size) == 0))
            return slot;
    }
}

static bool has_room(size_t slot_count, size_t entry_count)
{
    return entry_count * 4 < slot_count * 3;
}

bool map_reserve(struct map *map, struct pool *pool, size_t count)
{
    if (has_room(map->slot_count, count))
        return true;
    struct map wider = {map->entries, NULL, 8};
    while (!has_room(wider.slot_count, count))
        wider.slot_count *= 2;
    wider.slots = pool_take(pool, wider.slot_count * sizeof *wider.slots);
    if (!wider.slots)
        return false;
    for (size_t i = 0; i < map->slot_count; i++) {
        struct map_slot slot = map->slots[i];
        if (slot.entry)
            *probe(&wider, slot.hash, slot.entry, slot.key_size) = slot;
    }
    *map = wider;
    return true;
}

void map_prefetch(const struct map *map, const void *key, size_t key_size)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[hash_of(key, key_size) & (map->slot_count - 1)]);
}

void *map_find(const struct map *map, const void *key, size_t key_size)
{
    return map->slots ? probe(map, hash_of(key, key_size), key, key_size)->entry : NULL;
}

void *map_get(struct map *map, struct pool *pool, const void *key, size_t key_size,
              size_t entry_size)
{
    if (!has_room(map->slot_count, map->entries.count) &&
        !map_reserve(map, pool, map->entries.count))
        return map_find(map, key, key_size);
    uint32_t hash = hash_of(key, key_size);
    struct map_slot *slot = probe(map, hash, key, key_size);
    if (slot->entry)
        return slot->entry;
    void *entry = list_add_new(&map->entries, pool, entry_size);
    if (entry)
        *slot = (struct map_slot){memcpy(entry, key, key_size), hash, (uint32_t)key_size};
    return entry;
}
