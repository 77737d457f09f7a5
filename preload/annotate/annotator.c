#include "preload/annotate/annotator.h"

struct annotator **annotator_set_slot(struct annotator_set *set, uint32_t index)
{
    return segments_at(&set->annotators, index, sizeof(struct annotator *));
}

struct annotator *annotator_set_at(struct annotator_set *set, size_t index)
{
    bool known = index < __atomic_load_n(&set->count, __ATOMIC_RELAXED);
    struct annotator **slot = known ? annotator_set_slot(set, (uint32_t)index) : NULL;
    /* Pairs with the release in add_to_set(). */
    return slot ? __atomic_load_n(slot, __ATOMIC_ACQUIRE) : NULL;
}
