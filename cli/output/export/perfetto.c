#include "cli/output/export/perfetto.h"

#include <string.h>

#include "cli/output/export/timeline.h"
#include "cli/output/export/wire.h"
#include "perfetto.pb-c.h"

enum {
    PACKET_TAG = 1 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, /* Trace.packet */
    EDGE_BYTES = 116, /* so that with a timestamp, a packet's size takes one byte */
    STAMP_BYTES = 11,
};

/* The packet that begins or ends an event, packed once without its timestamp. */
struct edge {
    const struct track *track;
    size_t size;
    uint8_t bytes[EDGE_BYTES];
};

enum string_use { USE_CATEGORY, USE_NAME, USE_KEY, USE_VALUE, USES };

struct writer {
    struct timeline_sink sink;
    FILE *out;
    struct map strings[USES];
};

static Perfetto__Packet new_packet(Perfetto__Packet__Flags flags)
{
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    packet.has_trusted_packet_sequence_id = packet.has_sequence_flags = true;
    packet.trusted_packet_sequence_id = 1;
    packet.sequence_flags = flags;
    return packet;
}

static void append_to_file(void *file, const uint8_t *bytes, size_t size)
{
    fwrite_unlocked(bytes, 1, size, file);
}

static void write_packet(struct writer *writer, Perfetto__Packet *packet)
{
    Perfetto__Trace trace = PERFETTO__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    wire_write(&trace.base, append_to_file, writer->out);
}

static uint64_t intern(struct writer *writer, enum string_use use, const char *string)
{
    bool is_new;
    uint64_t id = wire_number(&writer->strings[use], writer->sink.names, string, &is_new);
    if (!is_new)
        return id;
    Perfetto__Interned entry = PERFETTO__INTERNED__INIT, *list = &entry;
    entry.iid = id;
    entry.text = wire_string(writer->sink.names, string);
    Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;
    data.event_categories = data.event_names = &list;
    data.debug_annotation_names = data.debug_annotation_string_values = &list;
    data.n_event_categories = use == USE_CATEGORY;
    data.n_event_names = use == USE_NAME;
    data.n_debug_annotation_names = use == USE_KEY;
    data.n_debug_annotation_string_values = use == USE_VALUE;
    Perfetto__Packet packet = new_packet(PERFETTO__PACKET__FLAGS__NEEDS_STATE);
    packet.interned_data = &data;
    write_packet(writer, &packet);
    return id;
}

static void describe(struct writer *writer, Perfetto__TrackDescriptor *descriptor)
{
    Perfetto__Packet packet = new_packet(0);
    packet.track_descriptor = descriptor;
    write_packet(writer, &packet);
}

static uint64_t process_uuid(int32_t pid)
{
    return (uint64_t)1 << 32 | (uint32_t)pid;
}

static void on_process(struct timeline_sink *sink, int32_t pid, const char *name)
{
    Perfetto__Process process = PERFETTO__PROCESS__INIT;
    process.pid = pid;
    process.process_name = name ? wire_string(sink->names, name) : NULL;
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
    descriptor.uuid = process_uuid(pid);
    descriptor.process = &process;
    describe((struct writer *)sink, &descriptor);
}

static void pack_edge(struct edge *edge, const struct track *track, Perfetto__TrackEvent *event)
{
    event->has_type = event->has_track_uuid = true;
    event->track_uuid = track->id;
    Perfetto__Packet packet = new_packet(PERFETTO__PACKET__FLAGS__NEEDS_STATE);
    packet.track_event = event;
    edge->size = perfetto__packet__pack(&packet, edge->bytes);
    edge->track = track;
}

static void on_track(struct timeline_sink *sink, struct track *track)
{
    on_process(sink, track->pid, NULL); /* a parent is described before its tracks */
    Perfetto__Thread thread = PERFETTO__THREAD__INIT;
    thread.pid = track->pid;
    thread.tid = track->tid;
    thread.thread_name = wire_string(sink->names, track->name);
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
    descriptor.uuid = track->id;
    if (track->side || track->overlap) {
        descriptor.name =
            (char *)names_format(sink->names, "%s %d", thread.thread_name, track->tid);
        descriptor.has_parent_uuid = true;
        descriptor.parent_uuid = process_uuid(track->pid);
    } else {
        descriptor.thread = &thread;
    }
    describe((struct writer *)sink, &descriptor);

    Perfetto__TrackEvent end = PERFETTO__TRACK_EVENT__INIT;
    end.type = PERFETTO__TRACK_EVENT__TYPE__END;
    track->user = pool_take(sink->names->pool, sizeof(struct edge));
    pack_edge(track->user, track, &end);
}

static void pack_beginning(struct writer *writer, const struct track *track, struct label *label)
{
    Perfetto__Annotation annotations[LABEL_DETAILS], *list[LABEL_DETAILS];
    Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
    uint64_t category = intern(writer, USE_CATEGORY, label->kind);
    event.type =
        label->instant ? PERFETTO__TRACK_EVENT__TYPE__INSTANT : PERFETTO__TRACK_EVENT__TYPE__BEGIN;
    event.has_name_iid = true;
    event.name_iid = intern(writer, USE_NAME, label->name);
    event.n_category_iids = 1;
    event.category_iids = &category;
    event.debug_annotations = list;
    for (size_t i = 0; label->details[i].key; event.n_debug_annotations = ++i) {
        perfetto__annotation__init(list[i] = &annotations[i]);
        list[i]->name_iid = intern(writer, USE_KEY, label->details[i].key);
        list[i]->string_value_iid = intern(writer, USE_VALUE, label->details[i].value);
    }
    pack_edge(label->user, track, &event);
}

static size_t stamp_edge(uint8_t *bytes, const struct edge *edge, uint64_t ns)
{
    Perfetto__Stamp stamp = PERFETTO__STAMP__INIT;
    stamp.timestamp = ns;
    size_t size = perfetto__stamp__pack(&stamp, bytes + 2);
    memcpy(bytes + 2 + size, edge->bytes, edge->size);
    bytes[0] = PACKET_TAG;
    bytes[1] = (uint8_t)(size + edge->size);
    return 2 + size + edge->size;
}

/* Readers sort packets by time, and keep the file's order among equals. */
static void on_event(struct timeline_sink *sink, struct track *track, struct label *label,
                     uint64_t start_ns, uint64_t end_ns)
{
    struct writer *writer = (struct writer *)sink;
    if (!label->user)
        label->user = pool_take(sink->names->pool, sizeof(struct edge));
    const struct edge *beginning = label->user;
    if (beginning->track != track)
        pack_beginning(writer, track, label);

    uint8_t bytes[2 * (2 + STAMP_BYTES + EDGE_BYTES)];
    size_t size = stamp_edge(bytes, beginning, start_ns);
    if (!label->instant)
        size += stamp_edge(bytes + size, track->user, end_ns);
    fwrite_unlocked(bytes, 1, size, writer->out);
}

bool export_perfetto(const struct export_job *job)
{
    struct writer writer = {.sink = {on_process, on_track, on_event, .wants_gaps = true},
                            .out = job->out};
    Perfetto__Packet first = new_packet(PERFETTO__PACKET__FLAGS__STATE_CLEARED);
    write_packet(&writer, &first);
    struct report *report = timeline_play(job, &writer.sink);
    model_free(report);
    return report;
}
