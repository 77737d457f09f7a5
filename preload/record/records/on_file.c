#include "preload/record/records/on_file.h"

#include "preload/profile/gap.h"
#include "preload/record/record_search.h"
#include "preload/record/records/burst.h"
#include "preload/record/records/make.h"

/* A record that differs from an indexed one in its file alone needs no look-up of its site or node.
 * A program that walks a tree makes one for nearly every call. */
static NOINLINE profile_ref make_sibling(struct lane *lane, profile_ref context,
                                         const struct probe_call *call, profile_ref elder_ref)
{
    const struct profile_record *elder = lane_at(lane, elder_ref);
    uint64_t place = record_place(context, call->op);
    if (!elder_ref || record_find(lane, probe_key(call), place, elder->key_object) != elder_ref)
        return 0;
    struct record_names names = {elder->node, elder->site, .subject = (profile_ref)call->subject};
    return record_make_named(lane, context, call, &names, elder->context);
}

struct profile_record *record_move_to_file(struct lane *lane, struct profile_frame *frame)
{
    struct profile_record *light = lane_at(lane, SHARED(frame->record));
    struct record_names names = {light->node, light->site, .subject = SHARED(light->subject)};
    struct probe_call call = {record_op(light), .site = light->key_site, .subject = names.subject};
    profile_ref context = (profile_ref)light->key_place;
    uint16_t marks = light->flags & ~RECORD_LIGHT;
    light->flags = RECORD_LIGHT;
    light->subject = 0;
    if (call.subject <= PROBE_FOLDED)
        return light;
    profile_ref ref = record_find(lane, call.site, record_place(context, call.op), call.subject);
    if (!ref && record_detail_is_affordable(lane)) {
        burst_note_record(lane);
        ref = record_make_named(lane, context, &call, &names, light->context);
    }
    if (!ref) {
        burst_end(lane);
        gap_note_full();
        return light;
    }
    struct profile_record *record = record_move_call(lane, frame, ref);
    record->flags |= marks;
    return record;
}

NOINLINE profile_ref record_make_on_file(struct lane *lane, profile_ref context,
                                         const struct probe_call *call)
{
    burst_note_record(lane);
    uint32_t hash = record_hash(probe_key(call), record_place(context, call->op), 0);
    profile_ref *pair = lane->siblings[hash % LANE_SIBLING_PAIRS];
    profile_ref ref =
        make_sibling(lane, context, call, pair[0]) ?: make_sibling(lane, context, call, pair[1]);
    if (ref)
        return ref;
    pair[1] = pair[0];
    return pair[0] = record_make_where_it_fits(lane, context, call);
}
