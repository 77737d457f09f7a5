#include "preload/profile/op.h"

#include <string.h>

#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/profile/site.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"

enum { CHUNK_OPS = 1024, CHUNKS = 4096 };

struct op_state {
    profile_ref ref;
    uint8_t logged;
};

/* A registered op, and its place in a trie on its hash, two bits to a level. */
struct slot {
    struct op op;
    struct op_state state;
    uint32_t children[4];
    uint32_t hash;
    bool linked;
};

void *op_definitions[CATALOG_COUNT];
void *op_displaced[CATALOG_COUNT];
static struct op_state catalog_states[CATALOG_COUNT];
static uint32_t root, registered;
static struct slot **chunks;

static struct slot *slot_at(uint32_t id)
{
    uint32_t index = id - CATALOG_COUNT;
    struct slot *chunk = arena_peek(&chunks[index / CHUNK_OPS]);
    return chunk ? &chunk[index % CHUNK_OPS] : NULL;
}

static uint32_t make_slot(const struct op *op, uint32_t hash)
{
    if (!arena_once(&chunks, CHUNKS * sizeof(struct slot *)) ||
        __atomic_load_n(&registered, __ATOMIC_RELAXED) >= CHUNK_OPS * (CHUNKS - 1))
        return OP_NONE;
    uint32_t index = __atomic_fetch_add(&registered, 1, __ATOMIC_RELAXED);
    struct slot *chunk = arena_once(&chunks[index / CHUNK_OPS], CHUNK_OPS * sizeof *chunk);
    const char *name = arena_copy(op->name, strlen(op->name));
    const char *kind = arena_copy(op->kind, strlen(op->kind));
    if (!chunk || !name || !kind)
        return OP_NONE;
    chunk[index % CHUNK_OPS] =
        (struct slot){.op = {name, kind, op->definition, op->op_class, op->flags}, .hash = hash};
    return CATALOG_COUNT + index;
}

uint32_t op_register(const struct op *op)
{
    uint32_t hash = hash_bytes(hash_bytes(op->op_class, op->kind, strlen(op->kind)), op->name,
                               strlen(op->name));
    uint32_t *link = &root, made = 0;
    for (uint32_t path = hash;; path = path << 2 | path >> 30) {
        /* Pairs with the release below: a linked slot is whole. */
        uint32_t id = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!id) {
            if (!made && (made = make_slot(op, hash)) == OP_NONE)
                return OP_NONE;
            if (__atomic_compare_exchange_n(link, &id, made, false, __ATOMIC_RELEASE,
                                            __ATOMIC_ACQUIRE))
                id = made;
        }
        struct slot *slot = slot_at(id);
        if (slot->hash == hash && slot->op.op_class == op->op_class &&
            !strcmp(slot->op.name, op->name) && !strcmp(slot->op.kind, op->kind)) {
            /* Its library may have been unloaded and loaded elsewhere. */
            slot->op.definition = op->definition;
            /* Pairs with the acquire in op_describe(). */
            __atomic_store_n(&slot->linked, true, __ATOMIC_RELEASE);
            return id;
        }
        link = &slot->children[path >> 30];
    }
}

uint32_t op_count(void)
{
    return CATALOG_COUNT + __atomic_load_n(&registered, __ATOMIC_RELAXED);
}

static uint16_t subject_flags(const struct catalog_row *row)
{
    int index = catalog_subject(row);
    return index < 0 ? 0 : catalog_subject_kind(row->arguments[index]);
}

bool op_describe(uint32_t id, struct op *op)
{
    if (id < CATALOG_COUNT) {
        const struct catalog_row *row = &catalog_rows[id];
        const void *real = run_settings.heap ? op_displaced[id] : NULL;
        *op = (struct op){row->name, catalog_group_name(row->group), real ?: op_definitions[id],
                          OP_CATALOG, row->flags | subject_flags(row)};
        return row->group != GROUP_NONE;
    }
    const struct slot *slot = id < op_count() ? slot_at(id) : NULL;
    /* Pairs with the release in op_register(). */
    if (!slot || !__atomic_load_n(&slot->linked, __ATOMIC_ACQUIRE))
        return false;
    *op = slot->op;
    return true;
}

/* An id that comes from a record's key may name nothing. */
static struct op_state *state_of(uint32_t id)
{
    static struct op_state nothing;
    if (id < CATALOG_COUNT)
        return &catalog_states[id];
    struct slot *slot = id < op_count() ? slot_at(id) : NULL;
    return slot ? &slot->state : &nothing;
}

static NOINLINE profile_ref intern_op(uint32_t id)
{
    profile_ref ref = 0;
    struct op op;
    if (!op_describe(id, &op))
        return 0;
    struct profile_op key = {
        .name = intern_string(op.name, STORE_ESSENTIAL),
        .kind = intern_string(op.kind, STORE_ESSENTIAL),
        .library = op.definition ? site_module((uintptr_t)op.definition) : 0,
        .op_class = op.op_class,
        .flags = op.flags,
    };
    if (key.name)
        ref = intern_object(INTERN_OP, &key, offsetof(struct profile_op, next_spilled), sizeof key,
                            STORE_ESSENTIAL);
    __atomic_store_n(&state_of(id)->ref, ref, __ATOMIC_RELAXED);
    return ref;
}

bool op_is_listed(uint32_t id)
{
    return __atomic_load_n(&state_of(id)->ref, __ATOMIC_RELAXED);
}

profile_ref op_ref(uint32_t id)
{
    return __atomic_load_n(&state_of(id)->ref, __ATOMIC_RELAXED) ?: intern_op(id);
}

bool op_first_time(uint32_t id, unsigned reason)
{
    return !(__atomic_fetch_or(&state_of(id)->logged, 1U << reason, __ATOMIC_RELAXED) >> reason &
             1);
}

void op_spill(uint32_t id, uint64_t calls, uint64_t errors, uint64_t bytes)
{
    profile_ref ref = op_ref(id);
    if (!ref) {
        __atomic_fetch_add(&mapping_store.header->lost_calls, calls, __ATOMIC_RELAXED);
        return;
    }
    struct profile_op *op = mapping_at(ref);
    if (!op->listed && !__atomic_exchange_n(&op->listed, 1, __ATOMIC_RELAXED))
        store_push(&mapping_store.header->spilled_ops, &op->next_spilled, ref);
    if (calls)
        __atomic_fetch_add(&op->spill_calls, calls, __ATOMIC_RELAXED);
    if (errors)
        __atomic_fetch_add(&op->spill_errors, errors, __ATOMIC_RELAXED);
    if (bytes)
        __atomic_fetch_add(&op->spill_bytes, bytes, __ATOMIC_RELAXED);
}
