#include "preload/heap/owners.h"

#include <string.h>

#include "common/base/kernel.h"
#include "preload/heap/block_counts.h"
#include "preload/profile/gap.h"
#include "preload/profile/intern.h"
#include "preload/profile/op.h"
#include "preload/profile/process.h"
#include "preload/record/stacks.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"

enum { FIRST_SLOTS = 256, SLOTS_PER_OWNER = 2 };

/* The key has the stack above the record. A record's ref is even, so an odd number stands for an op
 * without one. */
struct owner_slot {
    uint64_t key;
    profile_ref owner; /* 0: free */
};

INLINE struct owner_slot *slot_for(struct owner_slot *slots, uint32_t capacity, uint64_t key)
{
    for (uint32_t at = (uint32_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> 32);; at++) {
        struct owner_slot *slot = &slots[at & (capacity - 1)];
        if (LIKELY(slot->key == key) || !slot->owner)
            return slot;
    }
}

static bool make_room(struct heap_lane *self)
{
    if (self->owner_count * SLOTS_PER_OWNER < self->owner_capacity)
        return true;
    uint32_t capacity = self->owner_capacity ? 2 * self->owner_capacity : FIRST_SLOTS;
    struct owner_slot *slots = arena_map(capacity * sizeof *slots);
    if (!slots)
        return false;
    for (uint32_t i = 0; i < self->owner_capacity; i++)
        if (self->owners[i].owner)
            *slot_for(slots, capacity, self->owners[i].key) = self->owners[i];
    if (self->owners)
        KERNEL(munmap, self->owners, self->owner_capacity * sizeof *slots);
    self->owners = slots;
    self->owner_capacity = capacity;
    return true;
}

struct owner_names {
    profile_ref thread, record, op, stack;
};

static profile_ref add(const struct owner_names *names)
{
    profile_ref ref = store_claim(&mapping_store, sizeof(struct profile_heap_owner),
                                  BLOCK_OWNER_ALIGN, STORE_DETAIL);
    if (!ref)
        return 0;
    struct profile_heap_owner *owner = mapping_at(ref);
    owner->thread = names->thread;
    owner->record = names->record;
    owner->op = names->op;
    owner->stack = names->stack;
    store_push(&block_counts_heap->owners, &owner->next, ref);
    return ref;
}

static profile_ref make(struct heap_lane *self, uint64_t key, uint32_t id)
{
    struct owner_names names = {self->thread, key & 1 ? 0 : (profile_ref)key, op_ref(id),
                                (profile_ref)(key >> 32)};
    if (!names.op || !make_room(self))
        return 0;
    profile_ref *kept = process_self->seat ? intern_heirloom(&names, sizeof names, true) : NULL;
    profile_ref ref = (kept ? SHARED(*kept) : 0) ?: add(&names);
    if (!ref)
        return 0;
    if (kept)
        *kept = ref;
    *slot_for(self->owners, self->owner_capacity, key) = (struct owner_slot){key, ref};
    self->owner_count++;
    return ref;
}

static NOINLINE void note_stackless(void)
{
    static bool is_noted;
    if (!__atomic_exchange_n(&is_noted, true, __ATOMIC_RELAXED))
        ON_SIDE_STACK(gap_note, GAP_FOLDED_DETAIL, "heap stacks",
                      "the profile is nearly full, so later blocks keep only their line; raise "
                      "CPROF_MAX_SIZE");
}

profile_ref owners_find(struct lane *lane, profile_ref record, uint32_t op)
{
    struct heap_lane *self = lane->heap;
    uint64_t key = record ?: 2 * op + 1;
    if (LIKELY(!mapping_is_nearly_full()))
        key |= (uint64_t)stacks_capture(lane, key) << 32;
    else
        note_stackless();
    profile_ref owner = self->owners ? slot_for(self->owners, self->owner_capacity, key)->owner : 0;
    /* Once the profile is full, every such call comes here to fail, and must make no system call.
     */
    if (LIKELY(owner) || lane->is_out_of_room)
        return owner;
    owner = ON_SIDE_STACK(make, self, key, op);
    lane->is_out_of_room = !owner && mapping_is_nearly_full();
    return owner;
}

void owners_forget(struct lane *lane)
{
    struct heap_lane *self = lane->heap;
    if (self->owners)
        memset(self->owners, 0, self->owner_capacity * sizeof *self->owners);
    self->owner_count = 0;
    self->thread = mapping_ref(lane->thread);
}
