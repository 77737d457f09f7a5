/* The index is a series of hash tables, each three times as large as the last. An object has one
 * bucket in each, and takes the first free slot among them. So all of a search's cache misses can
 * be taken at once. Beyond the tables, or where there was no room for them, slots hang in a trie.
 *
 * A slot is written once and nothing is rehashed, so no lock is needed, and a process that is
 * killed while it inserts leaves only some unused space.
 *
 * The programs of a build ask for the same thousands of objects, in much the same order. So an
 * entry names the one that its maker made next, and that is fetched early and tried first. */
#include "preload/profile/intern.h"

#include <string.h>

#include "preload/profile/mapping.h"
#include "preload/sys/hash.h"

enum {
    TABLES = 8,
    FIRST_BUCKETS = 16,
    GROWTH = 3,
    BUCKET_SLOTS = 8,
    BUCKET_BYTES = BUCKET_SLOTS * sizeof(uint64_t),
    TABLE_SHARE = 32, /* of the profile, at most */
    NO_TABLE = 1,     /* in place of a ref: there was no room, so it will never be made */
    DEEPEST = 64,     /* past 16 levels a path holds only equal hashes: a longer one is forged */
};

struct index {
    profile_ref tables[TABLES], trie;
};

/* A slot holds an object's hash above its entry's ref, or 0. */
struct branch {
    uint64_t slot;
    profile_ref children[4];
};

struct entry {
    uint32_t kind : 8, key_size : 24;
    profile_ref follower;
    char object[];
};

static profile_ref last_made;
/* The followers of the last entry that was guessed, and of the last that had to be searched for. */
static profile_ref guesses[2];

/* An object starts with `head`, then `tail`. */
struct search {
    const void *head, *tail;
    uint32_t head_size, tail_size;
    uint32_t size; /* of a new object; 0 only looks */
    uint8_t kind, need;
    uint32_t hash;
    profile_ref made, found; /* entries */
};

static bool matches(profile_ref ref, const struct search *search)
{
    const struct entry *entry = mapping_at(ref);
    size_t key_size = (size_t)search->head_size + search->tail_size;
    return mapping_holds(ref, sizeof *entry + STORE_TAIL_BYTES) &&
           mapping_holds(ref, sizeof *entry + key_size) && entry->kind == search->kind &&
           entry->key_size == key_size && !memcmp(entry->object, search->head, search->head_size) &&
           !memcmp(entry->object + search->head_size, search->tail, search->tail_size);
}

INLINE bool make_entry(struct search *search)
{
    if (!search->size ||
        !(search->made = store_claim(&mapping_store, sizeof(struct entry) + search->size,
                                     PROFILE_REF_UNIT, search->need)))
        return false;
    struct entry *entry = mapping_at(search->made);
    entry->kind = search->kind;
    entry->key_size = search->head_size + search->tail_size;
    memcpy(entry->object, search->head, search->head_size);
    memcpy(entry->object + search->head_size, search->tail, search->tail_size);
    return true;
}

/* Looks at a slot, and takes it if it is free. Returns whether the search is over. */
INLINE bool try_slot(uint64_t *slot, struct search *search)
{
    /* Pairs with the release below: an entry in a slot has its key. */
    uint64_t held = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!held) {
        if (!search->made && !make_entry(search))
            return true;
        if (__atomic_compare_exchange_n(slot, &held, (uint64_t)search->hash << 32 | search->made,
                                        false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
            return (search->found = search->made);
    }
    if (LIKELY(held >> 32 != search->hash) || !matches((profile_ref)held, search))
        return false;
    search->found = (profile_ref)held;
    return true;
}

/* Sets a link to a part that is all zeros, unless another writer came first. Returns its value. */
static profile_ref link_once(profile_ref *link, profile_ref made)
{
    profile_ref earlier = 0;
    __atomic_compare_exchange_n(link, &earlier, made, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return earlier ?: made;
}

/* What a link leads to, claimed now if the search may add. NULL if there is none. */
INLINE void *part_at(profile_ref *link, size_t bytes, const struct search *search)
{
    profile_ref ref = SHARED(*link);
    if (!ref && search->size)
        ref = link_once(link, store_claim(&mapping_store, bytes, PROFILE_REF_UNIT, search->need));
    return ref && mapping_holds(ref, STORE_TAIL_BYTES) ? mapping_at(ref) : NULL;
}

/* `buckets` is the table's size, which also makes each table scatter hashes in its own way. */
INLINE uint64_t bucket_offset(uint32_t hash, uint64_t buckets)
{
    return ((uint32_t)(hash * (buckets * 0x9e3779b1U + 1)) * buckets >> 32) * BUCKET_BYTES;
}

static void prefetch_buckets(const struct index *index, uint32_t hash)
{
    uint64_t buckets = FIRST_BUCKETS;
    /* A prefetch of any address is harmless. */
    for (int i = 0; i < TABLES && index->tables[i]; i++, buckets *= GROWTH)
        __builtin_prefetch((char *)store_at(&mapping_store, index->tables[i]) +
                           bucket_offset(hash, buckets));
}

/* Returns whether the search is over. */
INLINE bool search_tables(struct index *index, struct search *search)
{
    uint64_t buckets = FIRST_BUCKETS;
    for (profile_ref *link = index->tables; link < index->tables + TABLES; link++) {
        uint64_t bytes = buckets * BUCKET_BYTES, offset = bucket_offset(search->hash, buckets);
        profile_ref ref = SHARED(*link);
        if (!ref && search->size) {
            if (bytes <= mapping_store.limit_bytes / TABLE_SHARE)
                ref = store_claim(&mapping_store, bytes, BUCKET_BYTES, STORE_DETAIL);
            ref = link_once(link, ref ?: NO_TABLE);
        }
        if (ref == NO_TABLE)
            break;
        if (!ref || !mapping_holds(ref, offset + BUCKET_BYTES))
            return true;
        uint64_t *bucket = (uint64_t *)((char *)store_at(&mapping_store, ref) + offset);
        for (uint64_t *slot = bucket; slot < bucket + BUCKET_SLOTS; slot++)
            if (try_slot(slot, search))
                return true;
        buckets *= GROWTH;
    }
    return false;
}

INLINE void search_trie(profile_ref *link, struct search *search)
{
    uint32_t path = search->hash;
    for (int depth = 0; depth < DEEPEST; depth++, path = path << 2 | path >> 30) {
        struct branch *branch = part_at(link, sizeof *branch, search);
        if (!branch || try_slot(&branch->slot, search))
            return;
        link = &branch->children[path >> 30];
    }
}

INLINE void search_index(struct search *search)
{
    search->hash = hash_bytes(search->kind, search->head, search->head_size);
    if (search->tail_size)
        search->hash = hash_bytes(search->hash, search->tail, search->tail_size);
    struct index *index = part_at(&mapping_store.header->index, sizeof *index, search);
    if (!index)
        return;
    prefetch_buckets(index, search->hash);
    if (!search_tables(index, search))
        search_trie(&index->trie, search);
}

INLINE bool guess(struct search *search)
{
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses && !search->found; i++) {
        /* Pairs with the release in expect_follower(). */
        profile_ref ref = __atomic_load_n(&guesses[i], __ATOMIC_ACQUIRE);
        search->found = ref && matches(ref, search) ? ref : 0;
    }
    return search->found;
}

INLINE void expect_follower(profile_ref ref, profile_ref *place)
{
    struct entry *entry = mapping_at(ref);
    /* Pairs with the release in follow_last_made(): a follower has its key. */
    profile_ref follower = __atomic_load_n(&entry->follower, __ATOMIC_ACQUIRE);
    if (follower == __atomic_load_n(place, __ATOMIC_RELAXED))
        return;
    __builtin_prefetch(store_at(&mapping_store, follower));
    __atomic_store_n(place, follower, __ATOMIC_RELEASE);
}

INLINE void follow_last_made(profile_ref ref)
{
    profile_ref before = __atomic_load_n(&last_made, __ATOMIC_RELAXED);
    __atomic_store_n(&last_made, ref, __ATOMIC_RELAXED);
    if (before)
        __atomic_store_n(&((struct entry *)mapping_at(before))->follower, ref, __ATOMIC_RELEASE);
}

static profile_ref intern(struct search *search)
{
    bool is_guessed = guess(search);
    if (!is_guessed)
        search_index(search);
    if (!search->found)
        return 0;
    if (search->found == search->made)
        follow_last_made(search->found);
    else
        expect_follower(search->found, &guesses[!is_guessed]);
    return search->found + sizeof(struct entry) / PROFILE_REF_UNIT;
}

profile_ref intern_object(enum intern_kind kind, const void *key, size_t key_size, size_t size,
                          enum store_need need)
{
    return intern(&(struct search){key, "", key_size, 0, size, kind, .need = need});
}

profile_ref *intern_place(enum intern_kind kind, const void *key, size_t key_size, bool may_add)
{
    profile_ref ref =
        intern_object(kind, key, key_size, may_add ? key_size + sizeof ref : 0, STORE_DETAIL);
    return ref ? (profile_ref *)((char *)mapping_at(ref) + key_size) : NULL;
}

static profile_ref text(const char *bytes, size_t size, bool make, enum store_need need)
{
    enum { LONGEST_TEXT = 1 << 16 };
    struct profile_text head = {size < LONGEST_TEXT ? (uint32_t)size : LONGEST_TEXT};
    return intern(&(struct search){&head, bytes, sizeof head, head.size,
                                   make ? sizeof head + head.size + 1 : 0, INTERN_TEXT,
                                   .need = need});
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
