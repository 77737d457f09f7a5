#include "common/query/read/open_frames.h"

#include "common/query/read/decode.h"

/* A killed process's end is seen a little late. That delay is no part of a call that never blocks,
 * which is taken to have hung only after this long. */
enum { HUNG_NS = 100000000 };

struct open_record {
    profile_ref record;
    struct list spans;
};

/* A live thread may have left the frame since it was copied, and then its record has the time. */
static bool is_still_open(struct scan *scan, const struct lane *lane, size_t depth)
{
    const struct profile_frame *copy = lane->frames.items[depth];
    const struct profile_frame *live =
        reader_at(scan->reader, reader_follow(&lane->entry->frames), (depth + 2) * sizeof *live);
    return live && live[depth + 1].record == copy->record &&
           live[depth + 1].start_ticks == copy->start_ticks;
}

/* `inner_ns` is the time of the open calls inside this one. */
static struct open_span measure_frame(struct scan *scan, const struct lane *lane, size_t depth,
                                      uint64_t inner_ns)
{
    const struct profile_frame *frame = lane->frames.items[depth];
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, frame->record);
    const struct node *node = record ? decode_node(scan, record->node) : NULL;
    uint64_t start_ns = reader_moment(scan->reader, frame->start_ticks);
    uint64_t ns = lane->process->end_ns > start_ns ? lane->process->end_ns - start_ns : 0;
    if (!node || !frame->start_ticks || lane->entry->flags & THREAD_ENDED ||
        ns < (node->flags & OP_NEVER_BLOCKS ? HUNG_NS : 1) || !is_still_open(scan, lane, depth))
        return (struct open_span){0};
    if (frame->child_ticks > 0)
        inner_ns += reader_ns(scan->reader, (uint64_t)frame->child_ticks);
    return (struct open_span){true, ns, ns > inner_ns ? ns - inner_ns : 0};
}

struct open_frames open_frames_measure(struct scan *scan, const struct lane *lane)
{
    struct open_frames frames = {0};
    uint64_t inner_ns = 0;
    for (size_t depth = lane->frames.count; depth--;) {
        const struct profile_frame *frame = lane->frames.items[depth];
        struct open_record *open = map_get(&frames.records, scan->scratch, &frame->record,
                                           sizeof frame->record, sizeof *open);
        struct open_span *span =
            open ? list_add_new(&open->spans, scan->scratch, sizeof *span) : NULL;
        if (!span)
            break;
        *span = measure_frame(scan, lane, depth, inner_ns);
        inner_ns = span->timed ? span->total_ns : inner_ns;
    }
    return frames;
}

struct list open_frames_of(const struct open_frames *frames, profile_ref record)
{
    const struct open_record *open = map_find(&frames->records, &record, sizeof record);
    return open ? open->spans : (struct list){0};
}
