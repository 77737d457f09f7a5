/* Looking a record up by its keys, in the lane's private index. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_RECORD_SEARCH_H
#define CPROF_PRELOAD_RECORD_RECORD_SEARCH_H

#include "preload/thread/lane.h"

enum { RECORD_REFS = sizeof(struct profile_record) / PROFILE_REF_UNIT };

INLINE uint64_t record_place(profile_ref context, uint32_t op)
{
    return (uint64_t)op << 32 | context;
}

static inline uint32_t record_op(const struct profile_record *record)
{
    return (uint32_t)(record->key_place >> 32);
}

/* The context is the last part to be loaded, so it stays out of the multiplication. */
INLINE uint32_t record_hash(uint64_t site, uint64_t place, uint64_t subject)
{
    uint64_t mixed = (site + (place >> 32 << 20) + subject * 9) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(mixed >> 40) + (uint32_t)place;
}

/* A hasty search gives up after one slot, and so needs fewer registers. */
INLINE profile_ref record_search(const struct lane *lane, uint64_t site, uint64_t place,
                                 uint64_t subject, bool hasty)
{
    for (uint32_t slot = record_hash(site, place, subject);; slot++) {
        profile_ref ref = lane->index[slot & lane->index_mask];
        const struct profile_record *record = lane_trusted(lane, ref);
        /* An empty slot leads to the header, whose magic is no site. */
        if (LIKELY(record->key_site == site && record->key_place == place &&
                   record->key_object == subject)) {
            if (!ref)
                __builtin_unreachable();
            return ref;
        }
        if (hasty || !ref)
            return 0;
    }
}

INLINE profile_ref record_find(const struct lane *lane, uint64_t site, uint64_t place,
                               uint64_t subject)
{
    return record_search(lane, site, place, subject, false);
}

/* A program with thousands of sites has pushed most records out of the caches by their next use.
 * But it tends to come back to them in the order in which it first met them, and they lie in that
 * order. So a call fetches a later record, and that one's slot. Any address is harmless. */
INLINE void record_prefetch_later(const struct lane *lane, const struct profile_record *record)
{
    enum { FEW_SLOTS = 1024 };
    if (LIKELY(lane->index_mask < FEW_SLOTS))
        return;
    __builtin_prefetch(&record[LANE_RECORDS_AHEAD]);
    __builtin_prefetch(&record[LANE_RECORDS_AHEAD].flags);
    __builtin_prefetch(&lane->index[record->stub & lane->index_mask]);
}

#endif
