/* Each slot runs a majority vote among the subjects that hash to it. */
#include "preload/profile/name_weights.h"

#include "preload/profile/crowd.h"
#include "preload/sys/arena.h"

/* The first bar is more than a file weighs that is opened, examined, read and closed. */
enum { SLOTS = 4096, FIRST_BAR = 16, KEPT_PER_DOUBLING = 512, MOST_DOUBLINGS = 26 };

struct slot {
    uint32_t hash, weight;
};

static struct slot *slots;

/* If each short process had a bar of its own, each would name its temporary files. */
static uint32_t *kept(void)
{
    static uint32_t in_process;
    return crowd_has_formed() ? &mapping_store.header->crowd.heavy_names : &in_process;
}

bool name_weights_add(uint32_t hash, uint64_t weight)
{
    if (!slots && !arena_once(&slots, SLOTS * sizeof *slots))
        return false;
    struct slot *slot = &slots[hash % SLOTS];
    if (slot->hash != hash && slot->weight > weight) {
        /* Decay in proportion, so that what was heavy once does not hold its slot for ever. */
        slot->weight -= (uint32_t)weight + (slot->weight - (uint32_t)weight) / 8;
        return false;
    }
    if (slot->hash == hash)
        weight += slot->weight;
    *slot = (struct slot){hash, weight < WEIGHT_CERTAIN ? (uint32_t)weight : WEIGHT_CERTAIN};
    uint32_t doublings = SHARED(*kept()) / KEPT_PER_DOUBLING;
    return doublings < MOST_DOUBLINGS && slot->weight >= (uint32_t)FIRST_BAR << doublings;
}

void name_weights_count_kept(void)
{
    __atomic_fetch_add(kept(), 1, __ATOMIC_RELAXED);
}
