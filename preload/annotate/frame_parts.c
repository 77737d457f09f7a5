/* The lists of threads and records only gain elements, at their heads. A later pass therefore meets
 * the records of an earlier one in the same order, and needs no index to match them. */
#include "preload/annotate/ledger.h"

#include <string.h>

#include "preload/core/lane.h"
#include "preload/core/runtime.h"

/* A frame's own thread keeps the other places, since its time is the frame's. */
enum { OTHER_THREADS_PARTS = 3 };

struct ledger_entry {
    profile_ref record;
    uint64_t calls;
    int64_t self_ticks;
};

/* One pass over the records at the end of a frame. */
struct audit {
    struct ledger *ledger;
    uint32_t next_entry;
    uint64_t frame_ticks;
    struct profile_frame_part *parts;
    unsigned part_limit;
};

/* Pairs with the release that lists an element. */
static void *follow(const profile_ref *link)
{
    profile_ref ref = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    return ref ? runtime_at(ref) : NULL;
}

#define FOR_EACH(type, element, head)                                                              \
    for (const struct type *element = follow(head); element; element = follow(&element->next))

static struct ledger_entry entry_of(const struct profile_record *record)
{
    struct ledger_entry entry = {runtime_ref(record), record->calls,
                                 (int64_t)record->total_ticks - record->child_ticks};
    FOR_EACH(profile_record, variant, &record->variants)
    entry.self_ticks += (int64_t)variant->total_ticks - variant->child_ticks;
    return entry;
}

static uint64_t note_thread(struct ledger *ledger, const struct profile_thread *thread)
{
    uint64_t calls = 0;
    FOR_EACH(profile_record, record, &thread->records)
    {
        struct ledger_entry *entry = segments_at(&ledger->entries, ledger->count, sizeof *entry);
        if (entry)
            *entry = entry_of(record);
        ledger->whole &= entry != NULL;
        ledger->count += entry != NULL;
        calls += record->calls;
    }
    return calls;
}

void ledger_open(struct ledger *ledger, bool all_threads)
{
    const struct lane *lane = lane_own();
    ledger->count = 0;
    ledger->all_threads = all_threads;
    if (!(ledger->whole = lane))
        return;
    if (all_threads)
        FOR_EACH(profile_thread, thread, &lane->process->threads)
    if (thread != lane->thread)
        note_thread(ledger, thread);
    ledger->own_calls = note_thread(ledger, lane->thread);
}

uint64_t ledger_own_calls(const struct ledger *ledger)
{
    const struct lane *lane = lane_own();
    if (!lane)
        return 0;
    uint64_t calls = 0;
    FOR_EACH(profile_record, record, &lane->thread->records)
    calls += record->calls;
    return calls - ledger->own_calls;
}

/* What a record has gained. */
static struct ledger_entry audit_record(struct audit *audit, const struct profile_record *record)
{
    struct ledger_entry now = entry_of(record);
    if (audit->next_entry == audit->ledger->count)
        return now;
    const struct ledger_entry *then =
        segments_at(&audit->ledger->entries, audit->next_entry, sizeof *then);
    if (then->record == now.record) {
        now.calls -= then->calls;
        now.self_ticks -= then->self_ticks;
        audit->next_entry++;
    }
    return now;
}

/* Keeps the parts in falling order. */
static void offer_part(struct audit *audit, struct profile_frame_part part)
{
    /* Another thread's call may have begun long before the frame. */
    if (part.self_ticks > audit->frame_ticks)
        part.self_ticks = audit->frame_ticks;
    for (unsigned i = 0; i < audit->part_limit; i++)
        if (part.self_ticks > audit->parts[i].self_ticks) {
            struct profile_frame_part lesser = audit->parts[i];
            audit->parts[i] = part;
            part = lesser;
        }
}

static bool is_idle(profile_ref node)
{
    const struct profile_op *op = runtime_at(((const struct profile_node *)runtime_at(node))->op);
    return op->flags & OP_IDLE;
}

/* A node's place in a hash table of `slots` sums, or NULL when that or memory is full. */
static struct profile_frame_part *sum_of(struct ledger *ledger, uint32_t slots, profile_ref node)
{
    for (uint32_t step = 0; step < slots; step++) {
        uint32_t slot = ((node * 0x9e3779b9U >> 8) + step) % slots;
        struct profile_frame_part *sum = segments_at(&ledger->sums, slot, sizeof *sum);
        if (!sum || !sum->node || sum->node == node)
            return sum;
    }
    return NULL;
}

/* One node has a record for each call site and file, so they are summed first. */
static void audit_thread(struct audit *audit, const struct profile_thread *thread, bool own)
{
    uint32_t slots = 1;
    FOR_EACH(profile_record, record, &thread->records)
    slots += 2;
    FOR_EACH(profile_record, record, &thread->records)
    {
        struct ledger_entry gain = audit_record(audit, record);
        if (gain.self_ticks <= 0 || !record->node || (!own && is_idle(record->node)))
            continue;
        struct profile_frame_part *sum = sum_of(audit->ledger, slots, record->node);
        if (sum)
            *sum = (struct profile_frame_part){record->node, runtime_ref(thread),
                                               sum->calls + gain.calls,
                                               sum->self_ticks + (uint64_t)gain.self_ticks};
    }
    for (uint32_t slot = 0; slot < slots; slot++) {
        struct profile_frame_part *sum = segments_at(&audit->ledger->sums, slot, sizeof *sum);
        if (sum && sum->node) {
            offer_part(audit, *sum);
            memset(sum, 0, sizeof *sum);
        }
    }
}

static void find_parts(struct ledger *ledger, const struct lane *lane,
                       struct profile_slow_frame *frame)
{
    struct profile_frame_part others[OTHER_THREADS_PARTS] = {0};
    struct audit audit = {ledger, 0, frame->ticks, others, OTHER_THREADS_PARTS};
    if (ledger->all_threads)
        FOR_EACH(profile_thread, thread, &lane->process->threads)
    if (thread != lane->thread)
        audit_thread(&audit, thread, false);
    unsigned other_count = 0;
    while (other_count < OTHER_THREADS_PARTS && others[other_count].node)
        other_count++;
    audit.parts = frame->parts;
    audit.part_limit = SLOW_FRAME_PARTS - other_count;
    audit_thread(&audit, lane->thread, true);
    audit.part_limit = SLOW_FRAME_PARTS;
    for (unsigned i = 0; i < other_count; i++)
        offer_part(&audit, others[i]);
}

static struct profile_slow_frame *slow_frames(struct profile_process *process)
{
    profile_ref none = 0;
    if (!__atomic_load_n(&process->slow_frames, __ATOMIC_RELAXED)) {
        size_t size = SLOW_FRAMES * sizeof(struct profile_slow_frame);
        profile_ref made = store_claim(&runtime_store, size, PROFILE_REF_UNIT, STORE_DETAIL);
        __atomic_compare_exchange_n(&process->slow_frames, &none, made, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED);
    }
    return follow(&process->slow_frames);
}

/* Empties the place of the quickest kept frame if this one is slower, and returns it. Another
 * thread's frame leaves an emptied place alone. */
static struct profile_slow_frame *claim_place(struct profile_slow_frame *kept, uint64_t ticks)
{
    static const uint64_t claimed = UINT64_MAX;
    for (;;) {
        struct profile_slow_frame *least = NULL;
        uint64_t least_ticks = ticks, least_number = 0;
        for (struct profile_slow_frame *frame = kept; frame < kept + SLOW_FRAMES; frame++) {
            /* Pairs with the release in ledger_keep_if_slow(). */
            uint64_t number = __atomic_load_n(&frame->number, __ATOMIC_ACQUIRE);
            uint64_t kept_ticks = __atomic_load_n(&frame->ticks, __ATOMIC_RELAXED);
            if (number != claimed && kept_ticks < least_ticks)
                least = frame, least_ticks = kept_ticks, least_number = number;
        }
        if (!least)
            return NULL;
        if (__atomic_compare_exchange_n(&least->number, &least_number, claimed, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            __atomic_store_n(&least->ticks, 0, __ATOMIC_RELAXED);
            return least;
        }
    }
}

void ledger_keep_if_slow(struct ledger *ledger, const struct frame_span *frame)
{
    const struct lane *lane = lane_own();
    struct profile_slow_frame *kept = lane ? slow_frames(lane->process) : NULL;
    struct profile_slow_frame slow = {.ticks = frame->end_ticks - frame->start_ticks};
    if (!kept || !(kept = claim_place(kept, slow.ticks)))
        return;
    if (ledger->whole)
        find_parts(ledger, lane, &slow);
    memcpy(kept->parts, slow.parts, sizeof slow.parts);
    kept->start_ticks = frame->start_ticks;
    __atomic_store_n(&kept->ticks, slow.ticks, __ATOMIC_RELEASE);
    __atomic_store_n(&kept->number, frame->number, __ATOMIC_RELEASE);
}
