/* The lists of threads and records only gain elements, at their heads. A later pass therefore meets
 * the records of an earlier one in the same order, and needs no index to match them. */
#include "preload/annotate/frame_parts.h"

#include <string.h>

#include "preload/profile/mapping.h"
#include "preload/record/records/burst.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/lane.h"

/* A frame's own thread keeps the other places, since its time is the frame's. */
enum { OTHER_THREADS_PARTS = 3 };

struct record_totals {
    profile_ref record;
    uint64_t calls;
    int64_t self_ticks;
};

/* One pass over the records at the end of a frame. */
struct comparison {
    struct frame_baseline *baseline;
    uint32_t next_entry;
    uint64_t frame_ticks;
    struct profile_frame_part *parts;
    unsigned part_limit;
};

/* Pairs with the release that lists an element. */
static void *follow(const profile_ref *link)
{
    profile_ref ref = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    return ref ? mapping_at(ref) : NULL;
}

#define FOR_EACH(type, element, head)                                                              \
    for (const struct type *element = follow(head); element; element = follow(&element->next))

static struct record_totals entry_of(const struct profile_record *record)
{
    struct record_totals entry = {mapping_ref(record), record->calls,
                                  (int64_t)record->total_ticks - record->child_ticks};
    FOR_EACH(profile_record, variant, &record->variants)
    entry.self_ticks += (int64_t)variant->total_ticks - variant->child_ticks;
    return entry;
}

static uint64_t note_thread(struct frame_baseline *baseline, const struct profile_thread *thread)
{
    uint64_t calls = 0;
    FOR_EACH(profile_record, record, &thread->records)
    {
        struct record_totals *entry =
            segments_at(&baseline->entries, baseline->count, sizeof *entry);
        if (entry)
            *entry = entry_of(record);
        baseline->whole &= entry != NULL;
        baseline->count += entry != NULL;
        calls += record->calls;
    }
    return calls;
}

void frame_parts_begin(struct frame_baseline *baseline, bool all_threads)
{
    const struct lane *lane = runtime_lane();
    burst_forbid();
    baseline->count = 0;
    baseline->all_threads = all_threads;
    if (!(baseline->whole = lane))
        return;
    if (all_threads)
        FOR_EACH(profile_thread, thread, &lane->process->threads)
    if (thread != lane->thread)
        note_thread(baseline, thread);
    baseline->own_calls = note_thread(baseline, lane->thread);
}

uint64_t frame_parts_own_calls(const struct frame_baseline *baseline)
{
    const struct lane *lane = runtime_lane();
    if (!lane)
        return 0;
    uint64_t calls = 0;
    FOR_EACH(profile_record, record, &lane->thread->records)
    calls += record->calls;
    return calls - baseline->own_calls;
}

/* What a record has gained. */
static struct record_totals record_gain(struct comparison *comparison,
                                        const struct profile_record *record)
{
    struct record_totals now = entry_of(record);
    if (comparison->next_entry == comparison->baseline->count)
        return now;
    const struct record_totals *then =
        segments_at(&comparison->baseline->entries, comparison->next_entry, sizeof *then);
    if (then->record == now.record) {
        now.calls -= then->calls;
        now.self_ticks -= then->self_ticks;
        comparison->next_entry++;
    }
    return now;
}

/* Keeps the parts in falling order. */
static void offer_part(struct comparison *comparison, struct profile_frame_part part)
{
    /* Another thread's call may have begun long before the frame. */
    if (part.self_ticks > comparison->frame_ticks)
        part.self_ticks = comparison->frame_ticks;
    for (unsigned i = 0; i < comparison->part_limit; i++)
        if (part.self_ticks > comparison->parts[i].self_ticks) {
            struct profile_frame_part lesser = comparison->parts[i];
            comparison->parts[i] = part;
            part = lesser;
        }
}

static bool is_idle(profile_ref node)
{
    const struct profile_op *op = mapping_at(((const struct profile_node *)mapping_at(node))->op);
    return op->flags & OP_IDLE;
}

/* A node's place in a hash table of `slots` sums, or NULL when that or memory is full. */
static struct profile_frame_part *sum_of(struct frame_baseline *baseline, uint32_t slots,
                                         profile_ref node)
{
    for (uint32_t step = 0; step < slots; step++) {
        uint32_t slot = ((node * 0x9e3779b9U >> 8) + step) % slots;
        struct profile_frame_part *sum = segments_at(&baseline->sums, slot, sizeof *sum);
        if (!sum || !sum->node || sum->node == node)
            return sum;
    }
    return NULL;
}

/* One node has a record for each call site and file, so they are summed first. */
static void compare_thread(struct comparison *comparison, const struct profile_thread *thread,
                           bool own)
{
    uint32_t slots = 1;
    FOR_EACH(profile_record, record, &thread->records)
    slots += 2;
    FOR_EACH(profile_record, record, &thread->records)
    {
        struct record_totals gain = record_gain(comparison, record);
        if (gain.self_ticks <= 0 || !record->node || (!own && is_idle(record->node)))
            continue;
        struct profile_frame_part *sum = sum_of(comparison->baseline, slots, record->node);
        if (sum)
            *sum = (struct profile_frame_part){record->node, mapping_ref(thread),
                                               sum->calls + gain.calls,
                                               sum->self_ticks + (uint64_t)gain.self_ticks};
    }
    for (uint32_t slot = 0; slot < slots; slot++) {
        struct profile_frame_part *sum =
            segments_at(&comparison->baseline->sums, slot, sizeof *sum);
        if (sum && sum->node) {
            offer_part(comparison, *sum);
            memset(sum, 0, sizeof *sum);
        }
    }
}

static void find_parts(struct frame_baseline *baseline, const struct lane *lane,
                       struct profile_slow_frame *frame)
{
    struct profile_frame_part others[OTHER_THREADS_PARTS] = {0};
    struct comparison comparison = {baseline, 0, frame->ticks, others, OTHER_THREADS_PARTS};
    if (baseline->all_threads)
        FOR_EACH(profile_thread, thread, &lane->process->threads)
    if (thread != lane->thread)
        compare_thread(&comparison, thread, false);
    unsigned other_count = 0;
    while (other_count < OTHER_THREADS_PARTS && others[other_count].node)
        other_count++;
    comparison.parts = frame->parts;
    comparison.part_limit = SLOW_FRAME_PARTS - other_count;
    compare_thread(&comparison, lane->thread, true);
    comparison.part_limit = SLOW_FRAME_PARTS;
    for (unsigned i = 0; i < other_count; i++)
        offer_part(&comparison, others[i]);
}

static struct profile_slow_frame *slow_frames(struct profile_process *process)
{
    profile_ref none = 0;
    if (!__atomic_load_n(&process->slow_frames, __ATOMIC_RELAXED)) {
        size_t size = SLOW_FRAMES * sizeof(struct profile_slow_frame);
        profile_ref made = store_claim(&mapping_store, size, PROFILE_REF_UNIT, STORE_DETAIL);
        /* Pairs with the acquire in follow(). A thread that loses leaves its space unused. */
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
            /* Pairs with the release in frame_parts_keep_if_slow(). */
            uint64_t number = __atomic_load_n(&frame->number, __ATOMIC_ACQUIRE);
            uint64_t kept_ticks = __atomic_load_n(&frame->ticks, __ATOMIC_RELAXED);
            if (number != claimed && kept_ticks < least_ticks)
                least = frame, least_ticks = kept_ticks, least_number = number;
        }
        if (!least)
            return NULL;
        /* Frames have distinct numbers, so this fails if another thread took the place since. */
        if (__atomic_compare_exchange_n(&least->number, &least_number, claimed, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            __atomic_store_n(&least->ticks, 0, __ATOMIC_RELAXED);
            return least;
        }
    }
}

void frame_parts_keep_if_slow(struct frame_baseline *baseline, const struct frame_span *frame)
{
    const struct lane *lane = runtime_lane();
    struct profile_slow_frame *kept = lane ? slow_frames(lane->process) : NULL;
    struct profile_slow_frame slow = {.ticks = frame->end_ticks - frame->start_ticks};
    if (!kept || !(kept = claim_place(kept, slow.ticks)))
        return;
    if (baseline->whole)
        find_parts(baseline, lane, &slow);
    memcpy(kept->parts, slow.parts, sizeof slow.parts);
    kept->start_ticks = frame->start_ticks;
    /* A reader that sees the duration sees the parts. The number comes last and gives the place up;
     * it pairs with the acquire in claim_place(). */
    __atomic_store_n(&kept->ticks, slow.ticks, __ATOMIC_RELEASE);
    __atomic_store_n(&kept->number, frame->number, __ATOMIC_RELEASE);
}
