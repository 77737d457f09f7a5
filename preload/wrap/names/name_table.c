#include "preload/wrap/names/name_table.h"

#include <limits.h>

#include "preload/sys/hash.h"
#include "preload/thread/lane.h"

uint64_t *name_table;

static void add_text(uint64_t *table, profile_ref ref)
{
    struct mapped_text text = mapping_text(ref, PATH_MAX);
    uint32_t hash = hash_bytes(0, text.bytes, text.size);
    uint64_t *vacancy = NULL;
    if (text.size && !name_table_find(table, hash, text.bytes, text.size, &vacancy) && vacancy)
        name_table_put(vacancy, hash, ref);
}

static void add_files_of(struct lane *lane, void *table)
{
    const struct profile_thread *thread = __atomic_load_n(&lane->thread, __ATOMIC_RELAXED);
    /* Pairs with the release that lists a record. */
    for (profile_ref ref = thread ? __atomic_load_n(&thread->records, __ATOMIC_ACQUIRE) : 0; ref;) {
        const struct profile_record *record = mapping_at(ref);
        /* A lock's key is its address. */
        if (record->subject && record->key_object == record->subject)
            add_text(table, record->subject);
        ref = mapping_next(ref, &record->next);
    }
}

void name_table_make(void)
{
    static bool is_begun;
    if (__atomic_exchange_n(&is_begun, true, __ATOMIC_RELAXED))
        return;
    uint64_t *table =
        arena_claim_dense(sizeof *table * NAME_TABLE_BUCKETS * NAME_TABLE_BUCKET_SLOTS);
    if (!table)
        return;
    lane_for_each(add_files_of, table);
    /* Pairs with the acquire in arena_peek(). */
    __atomic_store_n(&name_table, table, __ATOMIC_RELEASE);
}
