#include "cli/output/export/html_timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/output/export/html_json.h"
#include "cli/output/export/timeline.h"

enum { MOST_EVENTS = 200000, CUTOFF_SAMPLES = 256 };

struct event {
    struct track *track;
    struct label *label;
    uint64_t start_ns, end_ns;
};

struct keeper {
    struct timeline_sink sink;
    struct list tracks;
    struct event *events;
    size_t count;
    uint64_t seen, cutoff_ns;
};

static void on_track(struct timeline_sink *sink, struct track *track)
{
    if (track->user)
        return;
    track->user = pool_take(sink->names->pool, sizeof(struct list));
    list_add(&((struct keeper *)sink)->tracks, sink->names->pool, track);
}

static int compare_times(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Drops about a quarter, the same stretch of time from every thread. */
static void drop_earliest(struct keeper *keeper)
{
    uint64_t ends[CUTOFF_SAMPLES];
    for (size_t i = 0; i < CUTOFF_SAMPLES; i++)
        ends[i] = keeper->events[i * keeper->count / CUTOFF_SAMPLES].end_ns;
    qsort(ends, CUTOFF_SAMPLES, sizeof *ends, compare_times);
    keeper->cutoff_ns = ends[CUTOFF_SAMPLES / 4] + 1;
    size_t kept = 0;
    for (size_t i = 0; i < keeper->count; i++) {
        if (keeper->events[i].end_ns >= keeper->cutoff_ns)
            keeper->events[kept++] = keeper->events[i];
    }
    keeper->count = kept;
}

static void on_event(struct timeline_sink *sink, struct track *track, struct label *label,
                     uint64_t start_ns, uint64_t end_ns)
{
    struct keeper *keeper = (struct keeper *)sink;
    if (!keeper->seen++)
        keeper->events = pool_take(sink->names->pool, MOST_EVENTS * sizeof *keeper->events);
    if (keeper->count == MOST_EVENTS)
        drop_earliest(keeper);
    if (end_ns >= keeper->cutoff_ns)
        keeper->events[keeper->count++] = (struct event){track, label, start_ns, end_ns};
}

/* Numbers the labels that the kept events use, and lists each track's events. */
static void write_labels(FILE *out, struct keeper *keeper)
{
    struct pool *pool = keeper->sink.names->pool;
    size_t count = 0;
    for (struct event *event = keeper->events; event != keeper->events + keeper->count; event++) {
        struct label *label = event->label;
        list_add(event->track->user, pool, event);
        if (label->user)
            continue;
        fputs(count ? ",\n" : "", out);
        label->user = pool_take(pool, sizeof count);
        *(size_t *)label->user = count++;
        html_write_json(out, HTML_ARRAY(json_text(label->name), json_text(label->kind),
                                        timeline_details_json(label)));
    }
}

static bool is_above(const void *a, const void *b, const void *context)
{
    const struct track *left = a, *right = b;
    (void)context;
    return left->pid != right->pid ? left->pid < right->pid : left->tid < right->tid;
}

static void write_tracks(FILE *out, struct keeper *keeper)
{
    const char *comma = "";
    list_sort(&keeper->tracks, keeper->sink.names->pool, is_above, NULL);
    LIST_EACH (const struct track, track, &keeper->tracks) {
        const struct list *events = track->user;
        if (!events->count)
            continue;
        fprintf(out, "%s{\"tid\":%d,\"name\":", comma, track->tid);
        html_write_json(out, json_text(track->name));
        comma = ",\"events\":[";
        LIST_EACH (const struct event, event, events) {
            fprintf(out, "%s%zu,0,%" PRIu64 ",%" PRIu64, comma, *(size_t *)event->label->user,
                    event->start_ns, event->end_ns - event->start_ns);
            comma = ",";
        }
        fputs("]}\n", out);
    }
}

bool html_write_timeline(const struct export_job *job)
{
    if (!job->outline->events) {
        fputs("null", job->out);
        return true;
    }
    struct keeper keeper = {.sink = {.on_track = on_track, .on_event = on_event}};
    struct report *report = timeline_play(job, &keeper.sink);
    if (!report)
        return false;
    fprintf(job->out, "{\"omitted\":%" PRIu64 ",\"since\":%" PRIu64 ",\"labels\":[",
            keeper.seen - keeper.count, keeper.cutoff_ns);
    write_labels(job->out, &keeper);
    fputs("],\n\"tracks\":[", job->out);
    write_tracks(job->out, &keeper);
    fputs("]}", job->out);
    model_free(report);
    return true;
}
