/* Names form a hash trie, which grows by one compare-and-swap and never moves an entry. */
#include "preload/annotate/name.h"

#include <string.h>

#include "preload/profile/gap.h"
#include "preload/profile/op.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"

/* What names made at run time may use. Constant ones have as much again. */
enum { NAME_BUDGET = (NAME_IDS - NAME_KINDS) / 2, NAME_BUDGET_BYTES = 16 << 20 };
enum { KIND_BUDGET = NAME_KINDS / 2 };

static const char overflow_text[] = "(other names)";

struct name **name_directory;
static struct name *root;
static uint32_t kind_count, string_count, name_count, name_bytes;

/* The link that holds this key's entry, or the empty one where it belongs. */
static struct name **key_link(const struct name_key *key, struct name **found)
{
    struct name **link = &root;
    uint32_t hash = hash_bytes((uintptr_t)key->kind + key->role, key->text, key->size);
    for (;; hash = hash << 2 | hash >> 30) {
        /* Pairs with the exchange in name_intern(). */
        struct name *name = *found = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!name || (name->size == key->size && name->role == key->role &&
                      name->kind == key->kind && !memcmp(name->text, key->text, key->size)))
            return link;
        link = &name->children[hash >> 30];
    }
}

static bool within_budget(const struct name_key *key)
{
    uint32_t shares = key->constant ? 2 : 1;
    if (key->role == NAME_KIND)
        return __atomic_load_n(&kind_count, __ATOMIC_RELAXED) < shares * (KIND_BUDGET - 32);
    return __atomic_load_n(&name_count, __ATOMIC_RELAXED) < shares * NAME_BUDGET &&
           __atomic_load_n(&name_bytes, __ATOMIC_RELAXED) < shares * NAME_BUDGET_BYTES;
}

static uint32_t register_op(const struct name *name)
{
    static const uint8_t classes[] = {
        [NAME_SCOPE] = OP_SCOPE, [NAME_TASK] = OP_TASK, [NAME_SAMPLE] = OP_SAMPLE,
        [NAME_FRAME] = OP_FRAME, [NAME_MARK] = OP_MARK, [NAME_DOMAIN_MARK] = OP_MARK};
    struct op op = {.name = name->text,
                    .kind = name->kind->text,
                    .op_class = classes[name->role],
                    .flags = name->role == NAME_FRAME ? 0 : OP_NEVER_BLOCKS};
    if (name->role == NAME_TASK || name->role == NAME_DOMAIN_MARK) {
        size_t room = (size_t)name->kind->size + name->size + 2;
        struct text full = {.bytes = arena_claim(room), .capacity = room};
        if (!full.bytes)
            return OP_NONE;
        __atomic_add_fetch(&name_bytes, room, __ATOMIC_RELAXED);
        text_format(&full, "%s/%s", name->kind->text, name->text);
        op.name = full.bytes;
    }
    return op_register(&op);
}

static struct name *name_make(const struct name_key *key)
{
    struct name *name = arena_claim(sizeof *name + key->size + 1);
    if (!name)
        return NULL;
    __atomic_add_fetch(&name_count, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&name_bytes, key->size, __ATOMIC_RELAXED);
    name->kind = key->kind;
    name->role = (uint8_t)key->role;
    name->size = (uint16_t)key->size;
    memcpy(name->text, key->text, key->size);
    if (key->role == NAME_ALIAS)
        return name;
    if (key->role >= NAME_SCOPE)
        return (name->id = register_op(name)) == OP_NONE ? NULL : name;

    bool kind = key->role == NAME_KIND;
    name->id = kind ? __atomic_add_fetch(&kind_count, 1, __ATOMIC_RELAXED)
                    : __atomic_fetch_add(&string_count, 1, __ATOMIC_RELAXED) + NAME_KINDS;
    if (name->id >= (kind ? NAME_KINDS : NAME_IDS) ||
        !arena_once(&name_directory, NAME_IDS * sizeof name))
        return NULL;
    /* Pairs with the acquire in name_of_handle(). */
    __atomic_store_n(&name_directory[name->id], name, __ATOMIC_RELEASE);
    return name;
}

static struct name *name_overflow(struct name_key key)
{
    if (key.role == NAME_ALIAS)
        return NULL;
    key.text = overflow_text;
    key.size = sizeof overflow_text - 1;
    if (!name_find(key) && runtime_ready())
        gap_note(GAP_FOLDED_DETAIL, key.role == NAME_KIND ? "domains" : "annotation names",
                 "too many distinct ones; the rest are counted as \"(other names)\"");
    return name_intern(key);
}

struct name *name_intern(struct name_key key)
{
    for (struct name *made = NULL, *found;;) {
        struct name **link = key_link(&key, &found);
        if (found)
            return found;
        if (!made && key.text != overflow_text && !within_budget(&key))
            return name_overflow(key);
        if (!made && !(made = name_make(&key)))
            return NULL;
        /* Pairs with the acquire in key_link(): an entry that can be found is whole. */
        if (__atomic_compare_exchange_n(link, &found, made, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return made;
    }
}

struct name *name_find(struct name_key key)
{
    struct name *found;
    key_link(&key, &found);
    return found;
}

const struct name *name_kind(const char *text)
{
    return name_intern((struct name_key){NAME_KIND, NULL, text, strlen(text), true});
}

const struct name *name_kind_at(uint32_t id)
{
    uintptr_t directory = (uintptr_t)__atomic_load_n(&name_directory, __ATOMIC_RELAXED);
    struct name *kind = name_of_handle((void *)(directory + id * sizeof kind), NAME_KIND);
    /* A thread that lost the race to add a kind leaves a double in the directory. */
    return kind && name_find((struct name_key){NAME_KIND, NULL, kind->text, kind->size, 0}) == kind
               ? kind
               : NULL;
}

const struct name *name_op(enum name_role role, const struct name *kind, struct name *string)
{
    /* A string that was within the budget is not refused its first op. */
    bool first = !__atomic_load_n(&string->link, __ATOMIC_RELAXED);
    const struct name *op =
        name_intern((struct name_key){role, kind, string->text, string->size, first});
    /* Pairs with the acquire in name_op_quickly(), which checks the op, so either of two that race
     * may stay. */
    if (first)
        __atomic_store_n(&string->link, op, __ATOMIC_RELEASE);
    return op;
}
