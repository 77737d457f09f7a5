/* Finding and making records. preload/record/duration.c adds times to them. */
#include "preload/record/record.h"

#include <string.h>

#include "preload/arch/arch.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/profile/name_weights.h"
#include "preload/profile/node.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/profile/site.h"
#include "preload/profile/title.h"
#include "preload/python/interpreter.h"
#include "preload/record/inherited.h"
#include "preload/record/probe_call.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/lane.h"

enum {
    FIRST_SLOTS = 128,
    MOST_SLOTS_TO_QUADRUPLE = 1 << 13,
    SLOTS_PER_RECORD = 8, /* a second probe is a mispredicted branch */
    MOST_RECORDS = 1 << 18,
    MOST_COARSE_RECORDS = 1 << 14,
};

/* Stands where an op would in a variant's key. */
#define VARIANT_OP UINT32_MAX

static void index_insert(const struct lane *lane, profile_ref *index, uint32_t mask,
                         profile_ref ref)
{
    const struct profile_record *record = lane_at(lane, ref);
    uint32_t slot = record_hash(record->key_site, record->key_place, record->key_object);
    while (index[slot & mask])
        slot++;
    index[slot & mask] = ref;
}

static bool index_make_room(struct lane *lane)
{
    uint32_t slots = lane->index_mask + 1;
    if (lane->indexed < slots / SLOTS_PER_RECORD)
        return true;
    /* Moving a record costs a cache miss, which is dearer than a small index's spare room. */
    uint32_t more_slots = slots * (slots < MOST_SLOTS_TO_QUADRUPLE ? 4 : 2);
    profile_ref *index = arena_claim_dense(more_slots * sizeof *index);
    if (!index)
        return lane->indexed < slots / 2;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (lane->index[slot])
            index_insert(lane, index, more_slots - 1, lane->index[slot]);
    lane->index = index;
    SIGNAL_FENCE();
    lane->index_mask = more_slots - 1;
    return true;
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
    if (python_running && record->key_site && !borrows_site && !through_is_key(record->key_site) &&
        !op_class_is_annotation(op->op_class))
        return false;
    return (borrows_site || through_is_key(record->key_site) ||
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
            index_make_room(lane)) {
            index_insert(lane, lane->index, lane->index_mask, ref);
            lane->indexed++;
        }
        ref = mapping_next(ref, &record->next);
    }
}

/* Room for a record, to be filled in place, as the stack may be small; or NULL. */
static struct profile_record *claim(struct lane *lane)
{
    profile_ref ref = 0;
    if (index_make_room(lane))
        ref = store_claim(&mapping_store, sizeof(struct profile_record), 64, STORE_DETAIL);
    return ref ? lane_at(lane, ref) : NULL;
}

static profile_ref index_add(struct lane *lane, profile_ref ref)
{
    lane->records++;
    lane->indexed++;
    index_insert(lane, lane->index, lane->index_mask, ref);
    return ref;
}

/* Puts a record that has been filled onto `list`. */
static profile_ref enlist(struct profile_record *record, profile_ref *list)
{
    profile_ref ref = mapping_ref(record);
    record->next = *list;
    /* Pairs with a reader's acquire of the list: a listed record has its names. */
    __atomic_store_n(list, ref, __ATOMIC_RELEASE);
    return ref;
}

/* The same, and into the index. */
static profile_ref add(struct lane *lane, struct profile_record *record, profile_ref *list)
{
    return index_add(lane, enlist(record, list));
}

/* Goes on counting in a record that an earlier process made. */
static profile_ref reopen(struct lane *lane, profile_ref context, const struct probe_call *call,
                          profile_ref ref)
{
    struct profile_record *record = lane_at(lane, ref);
    if (!ref || record == (void *)mapping_decoy || !index_make_room(lane))
        return 0;
    record->key_site = probe_key(call);
    record->key_place = record_place(context, call->op);
    record->key_object = call->subject;
    record->stub = 0;
    return index_add(lane, ref);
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

/* `inner_context` is that of the calls which are made inside the record's. */
static profile_ref make_named(struct lane *lane, profile_ref context, const struct probe_call *call,
                              const struct record_names *names, profile_ref inner_context)
{
    profile_ref *kept = lane->is_shared ? inherited_place(lane, names, true) : NULL;
    if (kept && *kept)
        return reopen(lane, context, call, SHARED(*kept));
    struct profile_record *record = claim(lane);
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
    profile_ref ref = add(lane, record, &lane->thread->records);
    if (kept)
        *kept = ref;
    return ref;
}

static profile_ref lent_site(const struct lane *lane, profile_ref context)
{
    return context > NODE_LOST ? ((const struct profile_node *)lane_at(lane, context))->lent_site
                               : 0;
}

static uintptr_t site_position(const struct probe_call *call)
{
    return call->site_position ?: call->position;
}

static profile_ref own_site(const struct probe_call *call)
{
    return call->through.key ? through_site(call->site, site_position(call), &call->through)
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

static profile_ref make(struct lane *lane, profile_ref context, const struct probe_call *call,
                        uint16_t flags)
{
    profile_ref op = op_ref(call->op);
    if (!op)
        return 0;
    uint16_t op_flags = ((const struct profile_op *)lane_at(lane, op))->flags;
    profile_ref site = lent_site(lane, context);
    if (!site && call->site && !(site = own_site(call)))
        return 0;
    const struct profile_node *node = node_for(context, op, op_flags & OP_LENDS_SITE ? site : 0);
    if (!node)
        return 0;
    if (!flags && is_inner(lane, context, lane_at(lane, op)))
        flags = RECORD_INNER;
    struct record_names names = {mapping_ref(node), site,
                                 .flags =
                                     flags | (call->subject == PROBE_FOLDED ? RECORD_FOLDED : 0)};
    if (call->subject > PROBE_FOLDED)
        names.subject =
            op_flags & OP_ON_LOCK ? site_intern(call->subject, NULL) : (profile_ref)call->subject;
    title_refresh(lane->process);
    return make_named(lane, context, call, &names,
                      flags & RECORD_UNROOTED ? NODE_LOST : node->context);
}

static profile_ref find(const struct lane *lane, profile_ref context, const struct probe_call *call)
{
    return record_find(lane, probe_key(call), record_place(context, call->op), call->subject);
}

static bool detail_is_affordable(const struct lane *lane)
{
    return lane->records < MOST_RECORDS && !mapping_is_nearly_full();
}

/* Without this, each reload of a module would make all its records anew. */
static profile_ref find_reloaded(struct lane *lane, profile_ref context,
                                 const struct probe_call *call)
{
    uintptr_t address = arch_real_site(call->site);
    if (LIKELY(!__atomic_load_n(&site_unloads, __ATOMIC_RELAXED)) || !detail_is_affordable(lane) ||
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
        return make(lane, context, call, flags);
    profile_ref ref = ON_SIDE_STACK(make, lane, context, call, flags);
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
    if (!ref && lane->records < MOST_RECORDS + MOST_COARSE_RECORDS)
        ref = make_coarse(lane, context, &call, RECORD_COARSE);
    if (!ref)
        ref = unrooted_record(lane, op);
    if (!ref || mapping_is_nearly_full())
        gap_note_full();
    return ref;
}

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
    return make_named(lane, context, call, &names, elder->context);
}

static bool names_file(const struct probe_call *call)
{
    if (call->op >= CATALOG_COUNT || call->subject <= PROBE_FOLDED)
        return false;
    const struct catalog_row *row = &catalog_rows[call->op];
    int index = catalog_subject(row);
    return index >= 0 && catalog_subject_kind(row->arguments[index]) == OP_ON_FILE;
}

/* A compiler calls from thousands of places, and the side stack's system calls would be a good part
 * of each record's price. Only naming a module needs that much stack, but the way to a folded
 * record has used more of it already. */
static profile_ref make_where_it_fits(struct lane *lane, profile_ref context,
                                      const struct probe_call *call)
{
    bool has_lock = call->subject > PROBE_FOLDED && !names_file(call);
    bool is_light = op_is_listed(call->op) && call->subject != PROBE_FOLDED &&
                    (!has_lock || site_is_named(call->subject)) &&
                    (lent_site(lane, context) || !call->site || call->through.key ||
                     site_is_named(arch_real_site(call->site)));
    return is_light ? make(lane, context, call, 0) : ON_SIDE_STACK(make, lane, context, call, 0);
}

static NOINLINE profile_ref make_on_file(struct lane *lane, profile_ref context,
                                         const struct probe_call *call)
{
    uint32_t hash = record_hash(probe_key(call), record_place(context, call->op), 0);
    profile_ref *pair = lane->siblings[hash % LANE_SIBLING_PAIRS];
    profile_ref ref =
        make_sibling(lane, context, call, pair[0]) ?: make_sibling(lane, context, call, pair[1]);
    if (ref)
        return ref;
    pair[1] = pair[0];
    return pair[0] = make_where_it_fits(lane, context, call);
}

static profile_ref make_detailed(struct lane *lane, profile_ref context,
                                 const struct probe_call *call)
{
    if (!detail_is_affordable(lane))
        return 0;
    return names_file(call) ? make_on_file(lane, context, call)
                            : make_where_it_fits(lane, context, call);
}

static NOINLINE profile_ref folded_record(struct lane *lane, profile_ref context,
                                          const struct probe_call *call)
{
    struct probe_call folded = *call;
    folded.subject = PROBE_FOLDED;
    profile_ref ref = find(lane, context, &folded) ?: make_detailed(lane, context, &folded);
    if (!ref || !lane->is_shared || !names_file(call))
        return ref;
    /* A file that is light in each process keeps the record that an earlier one made. */
    const struct profile_record *rest = lane_at(lane, ref);
    struct record_names names = {rest->node, rest->site, .subject = (profile_ref)call->subject};
    profile_ref *kept = inherited_place(lane, &names, false);
    return reopen(lane, context, call, kept ? SHARED(*kept) : 0) ?: ref;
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
    if (call->through.key || !call->site || lent_site(lane, context))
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
        keyed.through = through_find(call->site, site_position(call));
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
    if (variant == (void *)mapping_decoy || !index_make_room(lane))
        return;
    variant->key_site = stack;
    variant->key_place = record_place(mapping_ref(record), VARIANT_OP);
    variant->key_object = outcome;
    index_add(lane, mapping_ref(variant));
}

static NOINLINE profile_ref make_variant(struct lane *lane, struct profile_record *record,
                                         uint32_t outcome, profile_ref stack)
{
    struct profile_record *variant = claim(lane);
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
        return add(lane, variant, &record->variants);
    /* While it heads the list, it is found without the index. */
    lane->records++;
    return enlist(variant, &record->variants);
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
    if (stack && !detail_is_affordable(lane))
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
