#include "common/query/read/slowest.h"

#include "common/query/figures.h"
#include "common/query/read/decode.h"
#include "common/query/rows.h"

enum { SLOW_WAITS = SLOW_CALLS - SLOW_WORK_CALLS };

_Static_assert(offsetof(struct slow_call, duration_ns) == 0 &&
                   offsetof(struct slow_frame, duration_ns) == 0,
               "rankings read an item's duration from its start");

static uint64_t duration_of(const void *item)
{
    return *(const uint64_t *)item;
}

static bool would_rank(const struct list *ranking, size_t length, uint64_t duration_ns)
{
    return ranking->count < length || duration_ns > duration_of(ranking->items[length - 1]);
}

/* The item to fill in, in its place: a new one, or the one that drops out. NULL if too quick. */
static void *enter(struct list *ranking, struct pool *pool, size_t length, size_t size,
                   uint64_t duration_ns)
{
    if (!would_rank(ranking, length, duration_ns) ||
        (ranking->count < length && !list_add_new(ranking, pool, size)))
        return NULL;
    size_t at = ranking->count - 1;
    void *item = ranking->items[at];
    for (; at && duration_of(ranking->items[at - 1]) < duration_ns; at--)
        ranking->items[at] = ranking->items[at - 1];
    return ranking->items[at] = item;
}

struct slow_records slowest_decode(struct scan *scan, const struct lane *lane,
                                   struct profile_slow_call entry, struct call *call)
{
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, entry.record);
    const struct profile_record *variant =
        READER_AT(scan->reader, struct profile_record, entry.variant);
    if (!record || !decode_call(scan, lane, record, variant, call))
        return (struct slow_records){0};
    call->idle = call_is_idle(call, reader_ns(scan->reader, entry.ticks));
    return (struct slow_records){record, variant};
}

uint64_t slowest_runnable_ns(const struct lane *lane, size_t index)
{
    return index < SLOW_WORK_CALLS ? lane->entry->preempted_us[index] * 1000UL : 0;
}

static void add_call(struct scan *scan, const struct lane *lane, size_t index)
{
    struct profile_slow_call entry = lane->entry->slowest[index];
    struct report *report = scan->report;
    uint64_t duration_ns = reader_ns(scan->reader, entry.ticks);
    if (!span_overlaps(scan->span, reader_moment(scan->reader, entry.start_ticks), duration_ns))
        return;
    if (!would_rank(&report->slowest, REPORT_SLOWEST, duration_ns) &&
        !would_rank(&report->slow_waits, SLOW_WAITS, duration_ns))
        return;
    struct call call;
    if (!slowest_decode(scan, lane, entry, &call).record)
        return;
    if (!rows_keep(report, &call))
        return;
    bool works = !call.idle && !function_is_annotation(call.function);
    struct slow_call *slow = enter(works ? &report->slowest : &report->slow_waits, report->pool,
                                   works ? REPORT_SLOWEST : SLOW_WAITS, sizeof *slow, duration_ns);
    if (!slow)
        return;
    uint64_t runnable_ns = slowest_runnable_ns(lane, index);
    *slow = (struct slow_call){duration_ns, scan_date(scan, entry.start_ticks), call, *call.thread,
                               least_of(runnable_ns, duration_ns)};
    slow->call.thread = &slow->thread;
    if (slow->thread.is_crowd) /* any process that shared the entry may have made it */
        slow->thread.pid = slow->thread.tid = -1;
}

static void note_preemption(struct scan *scan, const struct lane *lane, size_t index)
{
    struct profile_slow_call entry = lane->entry->slowest[index];
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, entry.record);
    struct call call;
    if (!record || !decode_call(scan, lane, record, NULL, &call))
        return;
    struct row_key key;
    dimensions_key_of(&key, BY_GROUP, scan->names, &call);
    struct row *row = table_lookup(&scan->report->overview, &key);
    /* In a call that makes others, it may have fallen in any of them. */
    if (row && !record->child_ticks)
        row->preempted_ns += slowest_runnable_ns(lane, index);
}

void slowest_add_lane(struct scan *scan, struct lane *lane)
{
    for (size_t i = 0; i < SLOW_CALLS; i++) {
        if (lane->entry->slowest[i].ticks)
            add_call(scan, lane, i);
        if (slowest_runnable_ns(lane, i))
            note_preemption(scan, lane, i);
    }
}

static void add_part(struct scan *scan, struct slow_frame *frame, struct profile_frame_part part)
{
    const struct node *node = decode_node(scan, part.node);
    const struct profile_thread *thread =
        reader_at(scan->reader, part.thread, PROFILE_SIZES_OF_FORMAT_1.thread);
    if (node)
        frame->parts[frame->part_count++] =
            (struct frame_part){node->path, thread ? thread->tid : 0, part.calls,
                                reader_ns(scan->reader, part.self_ticks)};
}

void slowest_add_frames(struct scan *scan, struct process *process)
{
    const struct profile_slow_frame *entries = reader_at(
        scan->reader, reader_follow(&process->entry->slow_frames), SLOW_FRAMES * sizeof *entries);
    for (size_t i = 0; entries && i < SLOW_FRAMES; i++) {
        uint64_t duration_ns = reader_ns(scan->reader, entries[i].ticks);
        struct slow_frame *frame = duration_ns
                                       ? enter(&scan->report->slow_frames, scan->report->pool,
                                               SLOW_FRAMES, sizeof *frame, duration_ns)
                                       : NULL;
        if (!frame)
            continue;
        *frame = (struct slow_frame){duration_ns, scan_date(scan, entries[i].start_ticks),
                                     entries[i].number, .pid = process->entry->pid};
        for (size_t part = 0; part < SLOW_FRAME_PARTS; part++)
            add_part(scan, frame, entries[i].parts[part]);
    }
}
