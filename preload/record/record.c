#include "preload/record/record.h"

#include "preload/arch/arch.h"
#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/profile/name_weights.h"
#include "preload/profile/node.h"
#include "preload/profile/op.h"
#include "preload/profile/site.h"
#include "preload/python/interpreter.h"
#include "preload/record/inherited.h"
#include "preload/record/probe_call.h"
#include "preload/record/records/index.h"
#include "preload/record/records/make.h"
#include "preload/record/records/on_file.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/lane.h"

enum { MOST_COARSE_RECORDS = 1 << 14 };

static profile_ref find(const struct lane *lane, profile_ref context, const struct probe_call *call)
{
    return record_find(lane, probe_key(call), record_place(context, call->op), call->subject);
}

/* Without this, each reload of a module would make all its records anew. */
static profile_ref find_reloaded(struct lane *lane, profile_ref context,
                                 const struct probe_call *call)
{
    uintptr_t address = arch_real_site(call->site);
    if (LIKELY(!__atomic_load_n(&site_unloads, __ATOMIC_RELAXED)) ||
        !record_detail_is_affordable(lane) ||
        (call->subject > PROBE_FOLDED && record_subjects_are_spent(lane)) ||
        !(site_is_named(address) || ON_SIDE_STACK(site_module, address)) ||
        lane->pruned_at_reloads == __atomic_load_n(&site_reloads, __ATOMIC_RELAXED))
        return 0;
    ON_SIDE_STACK(record_index_prune, lane);
    return find(lane, context, call);
}

/* Once the profile is full, every call comes here to fail, and must make no system call for it. */
static profile_ref make_coarse(struct lane *lane, profile_ref context,
                               const struct probe_call *call, uint16_t flags)
{
    if (lane->is_out_of_room)
        return record_make(lane, context, call, flags);
    profile_ref ref = ON_SIDE_STACK(record_make, lane, context, call, flags);
    lane->is_out_of_room = !ref;
    return ref;
}

static bool is_open(const struct lane *lane, uint32_t op)
{
    profile_ref ref = op_ref(op);
    if (!ref)
        return false;
    uint64_t identity = node_identity(ref);
    for (const struct profile_frame *frame = lane->top;
         frame > lane->frames && lane->top - frame < NODE_LONGEST_CYCLE; frame--) {
        const struct profile_record *record = lane_at(lane, frame->record);
        const struct profile_node *node = lane_at(lane, record->node);
        if (frame->record && node_identity(node->op) == identity)
            return true;
    }
    return false;
}

/* Without a place in the tree, only the stack can tell a recursive call from an outermost one. */
static NOINLINE profile_ref unrooted_record(struct lane *lane, uint32_t op)
{
    /* Marks the key alone: a subject of PROBE_FOLDED with no site is used for nothing else. */
    struct probe_call call = {.op = op, .subject = PROBE_FOLDED};
    profile_ref context = is_open(lane, op) ? NODE_LOST : 0;
    return find(lane, context, &call)
               ?: make_coarse(lane, context, &call, RECORD_COARSE | RECORD_UNROOTED);
}

static NOINLINE profile_ref coarse_record(struct lane *lane, profile_ref context, uint32_t op)
{
    struct probe_call call = {.op = op};
    profile_ref ref = find(lane, context, &call);
    if (!ref && lane->records < RECORD_MOST_DETAILED + MOST_COARSE_RECORDS)
        ref = make_coarse(lane, context, &call, RECORD_COARSE);
    if (!ref)
        ref = unrooted_record(lane, op);
    if (!ref || mapping_is_nearly_full())
        gap_note_full();
    return ref;
}

static profile_ref make_detailed(struct lane *lane, profile_ref context,
                                 const struct probe_call *call)
{
    if (!record_detail_is_affordable(lane))
        return 0;
    return probe_names_file(call) ? record_make_on_file(lane, context, call)
                                  : record_make_where_it_fits(lane, context, call);
}

static NOINLINE profile_ref folded_record(struct lane *lane, profile_ref context,
                                          const struct probe_call *call)
{
    struct probe_call folded = *call;
    folded.subject = PROBE_FOLDED;
    profile_ref ref = find(lane, context, &folded) ?: make_detailed(lane, context, &folded);
    if (!ref || !lane->is_shared || !probe_names_file(call))
        return ref;
    /* A file that is light in each process keeps the record that an earlier one made. */
    const struct profile_record *rest = lane_at(lane, ref);
    struct record_names names = {rest->node, rest->site, .subject = (profile_ref)call->subject};
    profile_ref *kept = inherited_place(lane, &names, false);
    return record_reopen(lane, context, call, kept ? SHARED(*kept) : 0) ?: ref;
}

/* Whether a subject is too light for a record of its own. */
static bool is_folded(struct lane *lane, const struct probe_call *call)
{
    if (call->subject <= PROBE_FOLDED || !record_subjects_are_spent(lane))
        return false;
    lane->folded_hash = record_subject_hash(call->subject);
    return !name_weights_add(lane->folded_hash, call->may_block ? WEIGHT_CONTENDED : 1);
}

/* Whoever times the interpreter's own functions wants their callers in its source. */
static bool is_within_interpreter(const struct op *op, uintptr_t site)
{
    const struct python_interpreter *python = python_running;
    return python && (uintptr_t)op->definition - python->start < python->bytes &&
           arch_real_site(site) - python->start < python->bytes;
}

/* An annotation stays where it was written. */
static bool may_look_through(const struct lane *lane, profile_ref context,
                             const struct probe_call *call)
{
    struct op op = {0};
    if (call->through.key || !call->site || record_lent_site(lane, context))
        return false;
    if (call->op >= CATALOG_COUNT)
        op_describe(call->op, &op);
    return !op_class_is_annotation(op.op_class) && !is_within_interpreter(&op, call->site);
}

profile_ref record_for(struct lane *lane, profile_ref context, const struct probe_call *call)
{
    if (UNLIKELY(context == NODE_LOST))
        return unrooted_record(lane, call->op);
    profile_ref ref = find(lane, context, call);
    if (ref)
        return ref;
    struct probe_call keyed;
    if (may_look_through(lane, context, call)) {
        keyed = *call;
        keyed.through = through_find(call->site, probe_site_position(call));
        call = &keyed;
        ref = keyed.through.key ? find(lane, context, call) : 0;
    }
    if (!ref)
        ref = find_reloaded(lane, context, call);
    if (!ref)
        ref = is_folded(lane, call) ? folded_record(lane, context, call)
                                    : make_detailed(lane, context, call);
    return ref ? ref : coarse_record(lane, context, call->op);
}
