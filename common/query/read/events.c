#include "common/query/read/events.h"

#include "common/query/read/decode.h"
#include "common/query/read/gaps.h"
#include "common/query/rows.h"

enum { EVENTS_PER_RELEASE = 1 << 16 };

/* What an event's ref stands for. */
struct source {
    uint64_t ref;
    const struct profile_record *record, *variant;
    struct call call;
    bool decoded, wanted;
};

struct source_search {
    struct scan *scan;
    struct map *sources;
};

static void add_source(void *context, const struct profile_record *record,
                       const struct profile_record *part)
{
    const struct source_search *search = context;
    uint64_t ref = scan_ref(search->scan, part);
    struct source *source =
        map_get(search->sources, search->scan->scratch, &ref, sizeof ref, sizeof *source);
    if (source && !source->record)
        *source = (struct source){ref, record, .variant = part == record ? NULL : part};
}

/* A variant does not lead back to its record, so find them all from the records' side. */
static void find_sources(struct scan *scan, const struct lane *lane, struct map *sources)
{
    scan_parts(scan, lane, add_source, &(struct source_search){scan, sources});
}

static void send_event(struct scan *scan, const struct lane *lane, const struct map *sources,
                       struct profile_event event)
{
    uint64_t ref = event.record;
    struct source *source = map_find(sources, &ref, sizeof ref);
    if (source && !source->decoded) {
        source->decoded = true;
        source->wanted = decode_call(scan, lane, source->record, source->variant, &source->call) &&
                         rows_keep(scan->report, &source->call);
    }
    uint64_t ticks = event.duration;
    if (ticks & EVENT_LONG)
        ticks = (ticks & ~EVENT_LONG) << EVENT_LONG_SHIFT;
    if (!lane->thread->kept_from_ns)
        lane->thread->kept_from_ns = scan_date(scan, event.start_ticks + ticks);
    if (!source || !source->wanted)
        return;
    if (!span_overlaps(scan->span, reader_moment(scan->reader, event.start_ticks),
                       reader_ns(scan->reader, ticks)))
        return;
    /* Converting both ends keeps a child inside its parent, whatever the rounding. */
    uint64_t start_ns = scan_date(scan, event.start_ticks);
    const struct report_request *request = &scan->report->request;
    request->on_event(request->event_context, scan->names, &source->call, start_ns,
                      scan_date(scan, event.start_ticks + ticks) - start_ns);
}

/* A piece, as it was when it was met: a live one may be reused at any time. */
struct piece {
    const struct profile_events *entry;
    uint64_t first_number, count;
};

static void send_piece(struct scan *scan, const struct lane *lane, const struct map *sources,
                       const struct piece *piece)
{
    const struct profile_event *events = piece->entry->events;
    for (uint64_t i = 0, released = 0; i < piece->count; i++) {
        struct profile_event event = events[i];
        if (__atomic_load_n(&piece->entry->first_number, __ATOMIC_ACQUIRE) != piece->first_number)
            return;
        send_event(scan, lane, sources, event);
        if (scan->reader->release &&
            (i + 1 - released == EVENTS_PER_RELEASE || i + 1 == piece->count)) {
            scan->reader->release(events + released, (i + 1 - released) * sizeof *events);
            released = i + 1;
        }
    }
}

static bool is_earlier(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct piece *)a)->first_number < ((const struct piece *)b)->first_number;
}

static void find_pieces(struct scan *scan, const struct lane *lane, struct list *pieces)
{
    const struct profile_events *entry;
    for (profile_ref ref = reader_follow(&lane->entry->events);
         (entry = READER_VISIT(scan->reader, struct profile_events, ref));
         ref = reader_follow(&entry->next)) {
        struct piece piece = {entry, entry->first_number, entry->count}, *copy;
        piece.count = piece.count < entry->capacity ? piece.count : entry->capacity;
        if (piece.count &&
            reader_span(scan->reader, ref, sizeof *entry + piece.count * sizeof *entry->events) &&
            (copy = list_add_new(pieces, scan->scratch, sizeof *copy)))
            *copy = piece;
    }
    list_sort(pieces, scan->scratch, is_earlier, NULL);
}

void events_add_lane(struct scan *scan, struct lane *lane)
{
    struct list pieces = {0};
    find_pieces(scan, lane, &pieces);
    if (!pieces.count)
        return;
    uint64_t overwritten = ((const struct piece *)pieces.items[0])->first_number;
    lane->thread->lost_events = overwritten;
    if (overwritten)
        report_gap(scan->report, gaps_kind_name(GAP_DROPPED_EVENTS), lane->thread->name,
                   "its oldest events were overwritten; a larger --timeline keeps more",
                   overwritten);
    struct map sources = {0};
    if (scan->report->request.on_event)
        find_sources(scan, lane, &sources);
    LIST_EACH (const struct piece, piece, &pieces) {
        scan->report->events += piece->count;
        if (scan->report->request.on_event)
            send_piece(scan, lane, &sources, piece);
    }
}
