/* The index is a trie on the hash, two bits to a level. It never rehashes, so it needs no lock, and
 * a process that is killed while it inserts leaves only some unused space. */
#include "preload/profile/intern.h"

#include <string.h>

#include "preload/profile/mapping.h"
#include "preload/sys/hash.h"

/* Past 16 levels a path holds only equal hashes. A longer one than this has been forged. */
enum { DEEPEST = 64 };

struct entry {
    profile_ref children[4];
    uint32_t hash;
    uint32_t kind : 8, key_size : 24;
    char object[];
};

/* An object starts with `head`, then `tail`. */
struct key {
    enum intern_kind kind;
    const void *head, *tail;
    size_t head_size, tail_size;
};

static bool matches(const struct entry *entry, const struct key *key, uint32_t hash)
{
    return entry->hash == hash && entry->kind == key->kind &&
           entry->key_size == key->head_size + key->tail_size &&
           !memcmp(entry->object, key->head, key->head_size) &&
           !memcmp(entry->object + key->head_size, key->tail, key->tail_size);
}

static profile_ref make_entry(const struct key *key, uint32_t hash, size_t size,
                              enum store_need need)
{
    profile_ref ref =
        store_claim(&mapping_store, sizeof(struct entry) + size, PROFILE_REF_UNIT, need);
    if (!ref)
        return 0;
    struct entry *entry = mapping_at(ref);
    entry->hash = hash;
    entry->kind = key->kind;
    entry->key_size = key->head_size + key->tail_size;
    memcpy(entry->object, key->head, key->head_size);
    memcpy(entry->object + key->head_size, key->tail, key->tail_size);
    return ref;
}

/* A `size` of 0 only looks. */
static profile_ref intern(const struct key *key, size_t size, enum store_need need)
{
    uint32_t hash =
        hash_bytes(hash_bytes(key->kind, key->head, key->head_size), key->tail, key->tail_size);
    profile_ref *link = &mapping_store.header->index, made = 0;
    uint64_t reach = sizeof(struct entry) + key->head_size + key->tail_size;
    uint32_t path = hash;
    for (int depth = 0; depth < DEEPEST; depth++, path = path << 2 | path >> 30) {
        /* Pairs with the release below: a linked entry has its key. */
        profile_ref ref = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!ref) {
            if (!made && (!size || !(made = make_entry(key, hash, size, need))))
                return 0;
            if (__atomic_compare_exchange_n(link, &ref, made, false, __ATOMIC_RELEASE,
                                            __ATOMIC_ACQUIRE))
                ref = made;
        }
        profile_ref object = ref + sizeof(struct entry) / PROFILE_REF_UNIT;
        if (ref == made)
            return object;
        if (object < ref || !mapping_holds(object, STORE_TAIL_BYTES))
            return 0;
        struct entry *entry = mapping_at(ref);
        if (mapping_holds(ref, reach) && matches(entry, key, hash))
            return object;
        link = &entry->children[path >> 30];
    }
    return 0;
}

profile_ref intern_object(enum intern_kind kind, const void *key, size_t key_size, size_t size,
                          enum store_need need)
{
    return intern(&(struct key){kind, key, "", key_size, 0}, size, need);
}

profile_ref *intern_heirloom(const void *key, size_t key_size, bool may_add)
{
    profile_ref ref = intern_object(INTERN_HEIRLOOM, key, key_size,
                                    may_add ? key_size + sizeof ref : 0, STORE_DETAIL);
    return ref ? (profile_ref *)((char *)mapping_at(ref) + key_size) : NULL;
}

static profile_ref text(const char *bytes, size_t size, bool make, enum store_need need)
{
    enum { LONGEST_TEXT = 1 << 16 };
    struct profile_text head = {size < LONGEST_TEXT ? (uint32_t)size : LONGEST_TEXT};
    return intern(&(struct key){INTERN_TEXT, &head, bytes, sizeof head, head.size},
                  make ? sizeof head + head.size + 1 : 0, need);
}

profile_ref intern_text(const char *bytes, size_t size, enum store_need need)
{
    return text(bytes, size, true, need);
}

profile_ref intern_find_text(const char *bytes, size_t size)
{
    return text(bytes, size, false, STORE_DETAIL);
}

profile_ref intern_string(const char *string, enum store_need need)
{
    return intern_text(string, strlen(string), need);
}

struct profile_section *intern_section(const char *name, size_t data_bytes)
{
    struct profile_section key = {0};
    memcpy(key.name, name, strnlen(name, sizeof key.name));
    profile_ref ref = intern_object(INTERN_SECTION, key.name, sizeof key.name,
                                    sizeof key + data_bytes, STORE_DETAIL);
    struct profile_section *section = ref ? mapping_at(ref) : NULL;
    if (section && !SHARED(section->listed) &&
        !__atomic_exchange_n(&section->listed, 1, __ATOMIC_RELAXED))
        store_push(&mapping_store.header->sections, &section->next, ref);
    return section;
}
