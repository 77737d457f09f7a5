/* The timeline as viewers want it: named tracks, on each of which the events nest. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_TIMELINE_H
#define CPROF_CLI_OUTPUT_EXPORT_TIMELINE_H

#include <json-c/json.h>

#include "cli/output/export/export.h"

/* A thread has a track of its own, and side tracks for frames, each domain's tasks, unfinished
 * calls and whatever overlaps. Ids are unique in the export, even where two hosts used one pid. */
struct track {
    int32_t pid, tid;
    const char *side;  /* NULL for the thread's own */
    uint64_t overlap;  /* 0, 1, … among the tracks with the same three */
    uint64_t id;       /* from 1 */
    uint64_t start_ns; /* of the thread that it is named after */
    const char *name;
    void *user;
};

enum { LABEL_DETAILS = 5 };

/* What like events share. Equal strings are equal pointers. */
struct label {
    const char *name, *kind;
    uint64_t instant;
    struct detail {
        const char *key, *value;
    } details[LABEL_DETAILS + 1]; /* ends at a NULL key */
    void *user;
};

/* A track is announced before its events, and again when an exec renames its thread. A process is
 * named once, after all events, as Perfetto keeps the first name that it reads; `on_process` may be
 * NULL. Times count from the start of the run. */
struct timeline_sink {
    void (*on_process)(struct timeline_sink *sink, int32_t pid, const char *name);
    void (*on_track)(struct timeline_sink *sink, struct track *track);
    void (*on_event)(struct timeline_sink *sink, struct track *track, struct label *label,
                     uint64_t start_ns, uint64_t end_ns);
    struct names *names; /* set before the first of those */
    bool wants_gaps;     /* as instants at the start */
};

/* Streams the job's events. Everything that the sink was shown lasts until the returned report is
 * freed. Returns NULL after printing an error. */
struct report *timeline_play(const struct export_job *job, struct timeline_sink *sink);

struct json_object *timeline_details_json(const struct label *label);

#endif
