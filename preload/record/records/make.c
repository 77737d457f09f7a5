#include "preload/record/records/make.h"

#include "preload/arch/arch.h"
#include "preload/profile/gate.h"
#include "preload/profile/name_weights.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/profile/site.h"
#include "preload/profile/title.h"
#include "preload/record/record_search.h"
#include "preload/record/records/index.h"
#include "preload/sys/side_stack.h"

/* A short row of records gets no more than it needs. */
static bool claim_spares(struct lane *lane)
{
    enum { RECORDS_PER_SPARE = 8, MOST_SPARES = 128 };
    uint32_t count = mapping_is_nearly_full() ? 1 : lane->records_in_row / RECORDS_PER_SPARE + 1;
    count = count < MOST_SPARES ? count : MOST_SPARES;
    profile_ref ref =
        store_claim(&mapping_store, count * sizeof(struct profile_record), 64, STORE_DETAIL);
    if (!ref && count > 1) {
        count = 1;
        ref = store_claim(&mapping_store, sizeof(struct profile_record), 64, STORE_DETAIL);
    }
    if (!ref)
        return false;
    lane->spare_records = ref;
    SIGNAL_FENCE();
    lane->spare_records_end = ref + count * RECORD_REFS;
    return true;
}

struct profile_record *record_claim(struct lane *lane)
{
    if (!record_index_make_room(lane) ||
        (lane->spare_records >= lane->spare_records_end && !claim_spares(lane)))
        return NULL;
    profile_ref ref = lane->spare_records;
    lane->spare_records += RECORD_REFS;
    lane->records_in_row++;
    return lane_at(lane, ref);
}

profile_ref record_enlist(struct profile_record *record, profile_ref *list)
{
    profile_ref ref = mapping_ref(record);
    record->next = *list;
    /* Pairs with a reader's acquire of the list: a listed record has its names. */
    __atomic_store_n(list, ref, __ATOMIC_RELEASE);
    return ref;
}

profile_ref record_reopen(struct lane *lane, profile_ref context, const struct probe_call *call,
                          profile_ref ref)
{
    struct profile_record *record = lane_at(lane, ref);
    if (!ref || record == (void *)mapping_decoy || !record_index_make_room(lane))
        return 0;
    record->key_site = probe_key(call);
    record->key_place = record_place(context, call->op);
    record->key_object = call->subject;
    record->stub = 0;
    return record_index_add(lane, ref);
}

static bool names_lock(const struct probe_call *call)
{
    return call->subject > PROBE_FOLDED && !probe_names_file(call);
}

static void count_subject(struct lane *lane)
{
    if (record_subjects_are_spent(lane))
        name_weights_count_kept();
    lane->records_with_subject++;
    if (!lane->is_shared)
        return;
    lane->thread->subjects++;
    __atomic_fetch_add(&mapping_store.header->crowd.subjects, 1, __ATOMIC_RELAXED);
}

profile_ref record_make_named(struct lane *lane, profile_ref context, const struct probe_call *call,
                              const struct record_names *names, profile_ref inner_context)
{
    profile_ref *kept = lane->is_shared ? inherited_place(lane, names, true) : NULL;
    if (kept && *kept)
        return record_reopen(lane, context, call, SHARED(*kept));
    /* A reader takes the lowest of all threads' records on a lock for its first use. */
    if (names_lock(call))
        lane->spare_records_end = lane->records_in_row = 0;
    struct profile_record *record = record_claim(lane);
    if (!record)
        return 0;
    *record = (struct profile_record){
        .key_site = probe_key(call),
        .key_place = record_place(context, call->op),
        .key_object = call->subject,
        .context = inner_context,
        .countdown = names->flags & RECORD_INNER ? RECORD_LONGEST_COUNTDOWN : !lane->countdown_step,
        .min_ticks = UINT64_MAX,
        .node = names->node,
        .site = names->site,
        .subject = names->subject,
        .flags = (uint16_t)names->flags,
    };
    if (call->subject > PROBE_FOLDED)
        count_subject(lane);
    profile_ref ref = record_index_add(lane, record_enlist(record, &lane->thread->records));
    if (kept)
        *kept = ref;
    return ref;
}

static profile_ref own_site(const struct probe_call *call)
{
    return call->through.key ? through_site(call->site, probe_site_position(call), &call->through)
                             : site_intern(arch_real_site(call->site), call->source);
}

/* operator new and the malloc beneath it are one allocation, so the operator's two readings of the
 * clock do for both. Only a timed call can keep its stack or be an event, though. */
static bool is_inner(const struct lane *lane, profile_ref context, const struct profile_op *op)
{
    if (context <= NODE_LOST || !(op->flags & OP_NEVER_BLOCKS) || lane->events ||
        run_settings.stacks_ns != SETTINGS_NO_STACKS ||
        gate_detours & (DETOUR_LOG | DETOUR_OBSERVER))
        return false;
    const struct profile_node *parent = lane_at(lane, context);
    const struct profile_op *outer = lane_at(lane, parent->op);
    return outer->op_class == OP_FUNCTION && outer->flags & OP_NEVER_BLOCKS &&
           outer->kind == op->kind;
}

profile_ref record_make(struct lane *lane, profile_ref context, const struct probe_call *call,
                        uint16_t flags)
{
    profile_ref op = op_ref(call->op);
    if (!op)
        return 0;
    uint16_t op_flags = ((const struct profile_op *)lane_at(lane, op))->flags;
    profile_ref site = record_lent_site(lane, context);
    if (!site && call->site && !(site = own_site(call)))
        return 0;
    profile_ref lent_site = op_flags & OP_LENDS_SITE ? site : 0;
    const struct profile_node *node = lane->is_shared || flags
                                          ? node_for(context, op, lent_site)
                                          : node_for_record(context, op, lent_site);
    if (!node)
        return 0;
    if (!flags && is_inner(lane, context, lane_at(lane, op)))
        flags = RECORD_INNER;
    struct record_names names = {mapping_ref(node), site,
                                 .flags =
                                     flags | (call->subject == PROBE_FOLDED ? RECORD_FOLDED : 0)};
    if (call->subject == PROBE_LIGHT)
        names.flags |= RECORD_LIGHT;
    if (call->subject > PROBE_FOLDED)
        names.subject =
            op_flags & OP_ON_LOCK ? site_intern(call->subject, NULL) : (profile_ref)call->subject;
    title_refresh(lane->process);
    return record_make_named(lane, context, call, &names,
                             flags & RECORD_UNROOTED ? NODE_LOST : node->context);
}

/* A compiler calls from thousands of places, and the side stack's system calls would be a good part
 * of each record's price. Only naming a module needs that much stack, but the way to a folded
 * record has used more of it already. */
profile_ref record_make_where_it_fits(struct lane *lane, profile_ref context,
                                      const struct probe_call *call)
{
    bool fits_here = op_is_listed(call->op) && call->subject != PROBE_FOLDED &&
                     (!names_lock(call) || site_is_named(call->subject)) &&
                     (record_lent_site(lane, context) || !call->site || call->through.key ||
                      site_is_named(arch_real_site(call->site)));
    return fits_here ? record_make(lane, context, call, 0)
                     : ON_SIDE_STACK(record_make, lane, context, call, 0);
}
