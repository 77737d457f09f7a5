#include "preload/record/records/variants.h"

#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/record/record_search.h"
#include "preload/record/records/index.h"
#include "preload/record/records/make.h"

/* Stands where an op would in a variant's key. */
#define VARIANT_OP UINT32_MAX

static struct profile_record *listed_variant(const struct lane *lane,
                                             const struct profile_record *record, uint32_t outcome,
                                             profile_ref stack)
{
    for (profile_ref ref = record->variants; ref;) {
        struct profile_record *variant = lane_at(lane, ref);
        if (variant->outcome == outcome && variant->stack == stack)
            return variant;
        ref = mapping_next(ref, &variant->next);
    }
    return NULL;
}

static NOINLINE void index_variant(struct lane *lane, const struct profile_record *record,
                                   struct profile_record *variant, uint32_t outcome,
                                   profile_ref stack)
{
    if (variant == (void *)mapping_decoy || !record_index_make_room(lane))
        return;
    variant->key_site = stack;
    variant->key_place = record_place(mapping_ref(record), VARIANT_OP);
    variant->key_object = outcome;
    record_index_add(lane, mapping_ref(variant));
}

static NOINLINE profile_ref make_variant(struct lane *lane, struct profile_record *record,
                                         uint32_t outcome, profile_ref stack)
{
    struct profile_record *variant = record_claim(lane);
    if (!variant)
        return 0;
    *variant = (struct profile_record){
        .key_site = stack,
        .key_place = record_place(mapping_ref(record), VARIANT_OP),
        .key_object = outcome,
        .min_ticks = UINT64_MAX,
        .node = record->node,
        .site = record->site,
        .stack = stack,
        .outcome = outcome,
        .flags = (record->flags & ~RECORD_UNBINNED) | RECORD_VARIANT,
    };
    if (stack || record->variants)
        return record_index_add(lane, record_enlist(variant, &record->variants));
    /* While it heads the list, it is found without the index. */
    lane->records++;
    return record_enlist(variant, &record->variants);
}

struct profile_record *record_variant(struct lane *lane, struct profile_record *record,
                                      uint32_t outcome, profile_ref stack)
{
    profile_ref ref = SHARED(record->variants);
    struct profile_record *newest = lane_at(lane, ref);
    if (ref && newest->outcome == outcome && newest->stack == stack)
        return newest;
    ref = record_find(lane, stack, record_place(mapping_ref(record), VARIANT_OP), outcome);
    if (LIKELY(ref))
        return lane_at(lane, ref);
    if (stack && !record_detail_is_affordable(lane))
        return outcome ? record_variant(lane, record, outcome, 0) : record;
    /* The index lacks an earlier process's variants, and those that pruning has dropped. */
    struct profile_record *listed =
        stack && !lane->is_shared ? NULL : listed_variant(lane, record, outcome, stack);
    if (listed)
        index_variant(lane, record, listed, outcome, stack);
    if (listed)
        return listed;
    ref = make_variant(lane, record, outcome, stack);
    if (!ref)
        gap_note_full();
    return ref ? lane_at(lane, ref) : NULL;
}
