#include "preload/record/records/index.h"

#include <string.h>

#include "preload/arch/arch.h"
#include "preload/profile/mapping.h"
#include "preload/profile/site.h"
#include "preload/python/interpreter.h"
#include "preload/record/record_search.h"
#include "preload/sys/arena.h"
#include "preload/through/through.h"

enum {
    FIRST_SLOTS = 128,
    MOST_SLOTS_TO_QUADRUPLE = 1 << 13,
    SLOTS_PER_RECORD = 8, /* a second probe is a mispredicted branch */
};

static uint32_t hash_of(const struct lane *lane, profile_ref ref)
{
    const struct profile_record *record = lane_at(lane, ref);
    return record_hash(record->key_site, record->key_place, record->key_object);
}

static void index_insert(const struct lane *lane, profile_ref *index, uint32_t mask,
                         profile_ref ref)
{
    uint32_t slot = hash_of(lane, ref);
    while (index[slot & mask])
        slot++;
    index[slot & mask] = ref;
}

/* In batches, so that the records' cache misses overlap. */
static void index_move(struct lane *lane, profile_ref *index, uint32_t mask)
{
    enum { BATCH = 16 };
    profile_ref batch[BATCH];
    for (uint32_t slot = 0; slot <= lane->index_mask;) {
        size_t count = 0;
        for (; count < BATCH && slot <= lane->index_mask; slot++) {
            batch[count] = lane->index[slot];
            count += batch[count] != 0;
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(lane_trusted(lane, batch[i]));
        for (size_t i = 0; i < count; i++)
            index_insert(lane, index, mask, batch[i]);
    }
}

bool record_index_make_room(struct lane *lane)
{
    uint32_t slots = lane->index_mask + 1;
    if (lane->indexed < slots / SLOTS_PER_RECORD)
        return true;
    /* Moving a record costs a cache miss, which is dearer than a small index's spare room. */
    uint32_t more_slots = slots * (slots < MOST_SLOTS_TO_QUADRUPLE ? 4 : 2);
    profile_ref *index = arena_claim_dense(more_slots * sizeof *index);
    if (!index)
        return lane->indexed < slots / 2;
    index_move(lane, index, more_slots - 1);
    lane->index = index;
    SIGNAL_FENCE();
    lane->index_mask = more_slots - 1;
    return true;
}

/* For record_prefetch_later(). A stub, once it is set, takes the hint's place. */
static void leave_hint(struct lane *lane, profile_ref ref)
{
    profile_ref earlier_ref = lane->latest_records[lane->records % LANE_RECORDS_AHEAD];
    struct profile_record *earlier = lane_at(lane, earlier_ref);
    if (earlier_ref && !earlier->stub)
        earlier->stub = hash_of(lane, ref);
    lane->latest_records[lane->records % LANE_RECORDS_AHEAD] = ref;
}

profile_ref record_index_add(struct lane *lane, profile_ref ref)
{
    leave_hint(lane, ref);
    lane->records++;
    lane->indexed++;
    index_insert(lane, lane->index, lane->index_mask, ref);
    return ref;
}

static void index_clear(struct lane *lane)
{
    memset(lane->index, 0, (lane->index_mask + 1UL) * sizeof *lane->index);
    lane->indexed = 0;
}

bool record_index_reset(struct lane *lane)
{
    if (!lane->index) {
        lane->index = arena_claim(FIRST_SLOTS * sizeof *lane->index);
        lane->index_mask = FIRST_SLOTS - 1;
    }
    if (lane->indexed)
        index_clear(lane);
    lane->records = lane->records_with_subject = 0;
    lane->spare_records_end = lane->records_in_row = 0;
    memset(lane->latest_records, 0, sizeof lane->latest_records);
    lane_adopt_waiting(lane);
    lane->burst = (struct lane_burst){0};
    return lane->index;
}

/* Whether the address that a record was made for is still in the same place of the same module. */
static bool still_there(const struct lane *lane, uintptr_t address, profile_ref site)
{
    const struct profile_site *old = lane_at(lane, site);
    return !site || (old->module == site_module(address) &&
                     (old->source || site == site_intern(address, NULL)));
}

static bool still_valid(const struct lane *lane, const struct profile_record *record)
{
    const struct profile_node *node = lane_at(lane, record->node);
    const struct profile_node *parent = lane_at(lane, node->parent);
    const struct profile_op *op = lane_at(lane, node->op);
    bool borrows_site = node->parent && parent->lent_site;
    if (python_running && record->key_site && !borrows_site && !site_is_key(record->key_site) &&
        !op_class_is_annotation(op->op_class))
        return false;
    return (borrows_site || site_is_key(record->key_site) ||
            still_there(lane, arch_real_site(record->key_site), record->site)) &&
           (!(op->flags & OP_ON_LOCK) || still_there(lane, record->key_object, record->subject));
}

static void mark_stale(struct lane *lane, void *unused)
{
    (void)unused;
    __atomic_fetch_or(&lane->detour, LANE_STALE, __ATOMIC_RELAXED);
}

void record_modules_changed(void)
{
    if (!site_find_unloaded())
        return;
    through_modules_changed();
    lane_for_each(mark_stale, NULL);
}

void record_python_started(void)
{
    lane_for_each(mark_stale, NULL);
}

void record_index_prune(struct lane *lane)
{
    lane->pruned_at_reloads = __atomic_load_n(&site_reloads, __ATOMIC_RELAXED);
    index_clear(lane);
    /* A shared entry has the keys of other processes too, and its records come back by name. */
    for (profile_ref ref = lane->is_shared ? 0 : lane->thread->records; ref;) {
        const struct profile_record *record = lane_at(lane, ref);
        /* A record that is left out comes back if its module is loaded at the same place again. */
        if (record != (void *)mapping_decoy && still_valid(lane, record) &&
            !record_find(lane, record->key_site, record->key_place, record->key_object) &&
            record_index_make_room(lane)) {
            index_insert(lane, lane->index, lane->index_mask, ref);
            lane->indexed++;
        }
        ref = mapping_next(ref, &record->next);
    }
}
