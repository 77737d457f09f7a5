#include "cli/output/export/chrome.h"

#include <string.h>

#include "cli/output/export/timeline.h"
#include "cli/output/json.h"

/* The format has threads only, so a side track needs a thread id of its own. */
enum { FIRST_SIDE_TID = 1 << 30 };

/* Members of a JSON object, without its braces. */
struct members {
    size_t size;
    char bytes[];
};

struct writer {
    struct timeline_sink sink;
    FILE *out;
    bool has_events;
};

static const char *serialise(struct json_object *object)
{
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

static struct members *take_members(struct names *names, struct json_object *object)
{
    const char *text = serialise(object);
    size_t size = strlen(text) - 2;
    struct members *members = pool_take(names->pool, sizeof *members + size);
    members->size = size;
    memcpy(members->bytes, text + 1, size);
    json_object_put(object);
    return members;
}

static void start_event(struct writer *writer)
{
    fputs(writer->has_events ? ",\n" : "\n", writer->out);
    writer->has_events = true;
}

static struct json_object *new_owner(int32_t pid, int32_t tid)
{
    struct json_object *event = json_object_new_object();
    json_object_object_add(event, "pid", json_object_new_int(pid));
    json_object_object_add(event, "tid", json_object_new_int(tid));
    return event;
}

static void write_name(struct writer *writer, struct json_object *event, const char *what,
                       const char *name)
{
    struct json_object *arguments = json_object_new_object();
    json_object_object_add(arguments, "name", json_text(name));
    json_object_object_add(event, "ph", json_text("M"));
    json_object_object_add(event, "name", json_text(what));
    json_object_object_add(event, "args", arguments);
    start_event(writer);
    fputs(serialise(event), writer->out);
    json_object_put(event);
}

static void on_process(struct timeline_sink *sink, int32_t pid, const char *name)
{
    write_name((struct writer *)sink, new_owner(pid, pid), "process_name", name);
}

static void on_track(struct timeline_sink *sink, struct track *track)
{
    int32_t tid = track->side || track->overlap ? FIRST_SIDE_TID + (int32_t)track->id : track->tid;
    write_name((struct writer *)sink, new_owner(track->pid, tid), "thread_name", track->name);
    track->user = take_members(sink->names, new_owner(track->pid, tid));
}

static struct json_object *describe(const struct label *label)
{
    struct json_object *event = json_object_new_object();
    json_object_object_add(event, "ph", json_text(label->instant ? "i" : "X"));
    json_object_object_add(event, "name", json_text(label->name));
    json_object_object_add(event, "cat", json_text(label->kind));
    json_object_object_add(event, "args", timeline_details_json(label));
    return event;
}

/* Writes microseconds so that they end at `end`, and returns their start. printf would be most of
 * an export's time. */
static char *put_microseconds(char *end, uint64_t ns)
{
    for (int digits = 0; digits < 4 || ns; digits++, ns /= 10) {
        if (digits == 3)
            *--end = '.';
        *--end = (char)('0' + ns % 10);
    }
    return end;
}

static char *put_before(char *end, const char *text)
{
    size_t size = strlen(text);
    return (char *)mempcpy(end - size, text, size) - size;
}

static void on_event(struct timeline_sink *sink, struct track *track, struct label *label,
                     uint64_t start_ns, uint64_t end_ns)
{
    struct writer *writer = (struct writer *)sink;
    if (!label->user)
        label->user = take_members(sink->names, describe(label));
    const struct members *owner = track->user, *what = label->user;

    char room[128], *end = room + sizeof room;
    char *at = put_before(end, ",") - owner->size;
    memcpy(at, owner->bytes, owner->size);
    at = put_before(at, ",");
    if (!label->instant)
        at = put_before(put_microseconds(at, end_ns - start_ns), ",\"dur\":");
    at = put_before(put_microseconds(at, start_ns), ",\n{\"ts\":");
    fwrite_unlocked(at, 1, (size_t)(end - at), writer->out);
    fwrite_unlocked(what->bytes, 1, what->size, writer->out);
    putc_unlocked('}', writer->out);
}

bool export_chrome(const struct export_job *job)
{
    struct writer writer = {.sink = {on_process, on_track, on_event, .wants_gaps = true},
                            .out = job->out};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", job->out);
    struct report *report = timeline_play(job, &writer.sink);
    fputs("\n]}\n", job->out);
    model_free(report);
    return report;
}
