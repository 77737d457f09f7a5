/* What annotations keep for each thread. Only that thread writes to it. lifetime.h makes and ends
 * it. */
#ifndef CPROF_PRELOAD_ANNOTATE_ANNOTATOR_H
#define CPROF_PRELOAD_ANNOTATE_ANNOTATOR_H

#include "preload/annotate/name.h"
#include "preload/annotate/segments.h"
#include "preload/record/probe_call.h"
#include "preload/thread/readable.h"

/* One level of a stack of open annotations. Levels are kept for good, so that a push or a pop is
 * one store and a signal handler may make its own in between. */
struct range {
    struct range *below, *above;
    const struct name *name; /* NULL when it only keeps begins and ends paired */
    struct probe_token token;
    uint32_t level;
    uint64_t frame;               /* for a sample: the frame in whose log it is, or 0 */
    struct logged_sample *logged; /* and where */
};

struct range_stack {
    struct range *top; /* NULL when empty */
    struct range *bottom;
};

struct logged_sample {
    const char *name;
    uint64_t start_ticks, end_ticks; /* the end is 0 while it is open */
    uint32_t depth;
};

/* A thread's samples in one frame. A reader checks `frame` before and after. */
struct sample_log {
    uint64_t frame;
    uint32_t count;
    struct segments samples;
};

struct frame_span {
    uint64_t number, start_ticks, end_ticks, overhead_ticks;
};

/* The records' totals as a frame began: see frame_parts.h. */
struct frame_baseline {
    uint32_t count;
    bool all_threads, whole;
    uint64_t own_calls;
    struct segments entries, sums;
};

/* The name that the string at some address had the last time. */
struct name_hint {
    const char *text;
    const struct name *name;
    uint32_t readable_epoch;
};

enum { NAME_HINT_BITS = 8 };

struct annotator {
    const uint32_t *process; /* gate.paused, which differs in a forked child */
    struct annotator_set *set;
    struct range_stack samples, frames;
    uint64_t open_frame; /* the number of the thread's own, or 0 */
    struct sample_log *log;
    struct segments domains; /* of struct range_stack, by the domain's id */

    uint32_t index, domain_limit;
    bool in_use;
    bool own_frames; /* its last frame is finished[], not the process's */
    struct frame_span running;
    struct frame_span finished[2]; /* the latest is at finished_count % 2 */
    uint64_t finished_count;
    struct sample_log logs[2];
    struct frame_baseline baseline;
    struct name_hint hints[1 << NAME_HINT_BITS];
};

/* The annotators of one process, and the frame that they share. */
struct annotator_set {
    const uint32_t *process;
    uint64_t open_frame, last_frame; /* numbers, or 0 */
    struct annotator *leader;        /* whose frame is open_frame */
    struct annotator *last_leader;   /* whose frame was last_frame */
    uint64_t frame_count;
    uint32_t count, cursor;
    struct segments annotators; /* of pointers, by index */
};

/* Where the annotator with this index belongs, or NULL when memory is out. */
struct annotator **annotator_set_slot(struct annotator_set *set, uint32_t index);

/* NULL if no thread has had that index. */
struct annotator *annotator_set_at(struct annotator_set *set, size_t index);

#endif
