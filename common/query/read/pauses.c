#include "common/query/read/pauses.h"

#include "common/format/pause.h"
#include "common/query/read/decode.h"

/* The recorder does the same for each call as it ends. */
static uint64_t pause_in_open_call(struct scan *scan, const struct lane *lane)
{
    if (!lane->process->paused_ns || !lane->frames.count)
        return 0;
    const struct profile_frame *frame = lane->frames.items[lane->frames.count - 1];
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, frame->record);
    const struct node *node = record ? decode_node(scan, record->node) : NULL;
    if (!node || !frame->start_ticks || function_is_annotation(node->path->function))
        return 0;
    uint64_t origin_ns = scan->reader->header->start_monotonic_ns;
    return pause_spanned_ns(lane->process->entry,
                            origin_ns + reader_moment(scan->reader, frame->start_ticks),
                            origin_ns + lane->process->end_ns);
}

uint64_t pauses_of_lane(struct scan *scan, const struct lane *lane, bool ended)
{
    const struct profile_thread *entry = lane->entry;
    uint64_t paused_ns = ended ? entry->end_paused_ns : lane->process->paused_ns;
    uint64_t kept_ns = entry->start_paused_ns + (ended ? 0 : pause_in_open_call(scan, lane));
    return paused_ns > kept_ns ? paused_ns - kept_ns : 0;
}

/* A run was paused only while its processes all were: take the one that recorded for longest. */
void pauses_add_profile(struct scan *scan)
{
    struct report *report = scan->report;
    LIST_EACH (const struct process, process, &scan->processes) {
        process->lineage->recorded_ns += process->end_ns - process->start_ns - process->paused_ns;
        process->lineage->paused_ns += process->paused_ns;
    }
    LIST_EACH (const struct lineage, lineage, &scan->lineages) {
        if (lineage->recorded_ns > report->recorded_ns ||
            (lineage->recorded_ns == report->recorded_ns &&
             lineage->paused_ns > report->paused_ns)) {
            report->recorded_ns = lineage->recorded_ns;
            report->paused_ns = lineage->paused_ns;
        }
    }
}
