/* A lane is one thread's recorder: its stack of open calls and the index of its records. Only its
 * thread writes to it, so counting takes no atomic instruction. A signal handler that lands inside
 * a probe finds the lane busy and uses an inner one. */
#ifndef CPROF_PRELOAD_THREAD_LANE_H
#define CPROF_PRELOAD_THREAD_LANE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/format/history.h"
#include "preload/profile/mapping.h"
#include "preload/sys/compiler.h"
#include "preload/thread/totals.h"

enum lane_detour {
    LANE_STALE = 1 << 0,   /* a module was unloaded: the index may hold its sites */
    LANE_SHARED = 1 << 1,  /* another task writes to its records: counts go to the spill */
    LANE_RECHECK = 1 << 2, /* a strict pause began, perhaps after this probe had looked */
    LANE_AGED = 1 << 3,    /* its process has a seat, and may by now have proved heavy */
};

enum { LANE_READABLE_PAGES = 32, LANE_SIBLING_PAIRS = 32, LANE_ASKED_DEPTHS = 8 };

/* See record_prefetch_later(). The very next record would come too late for a run of calls. */
enum { LANE_RECORDS_AHEAD = 2 };

/* The bytes that a call added to its record as it began. */
struct lane_asked {
    const struct profile_record *record;
    uint64_t bytes;
};

/* Kept by preload/record/records/burst.h. */
struct lane_burst {
    uint64_t end_ticks;                    /* 0 outside a burst; other threads may store that */
    struct profile_light_call *next, *end; /* the room for calls */
    uint32_t most_ticks;                   /* a light call is shorter */
    uint32_t weight_ticks;                 /* a call weighs 1 more for each so many */
    uint32_t names;                        /* light ones that it has made */
    uint32_t name_bytes;                   /* not yet taken from the run's budget */
    uint32_t records, second; /* made on files so far; and when it last looked at the clock */
    uint32_t capacity;        /* of the latest block */
};

struct lane {
    uintptr_t busy;  /* the call position of the probe that is running, else 0 */
    uint64_t detour; /* enum lane_detour; other threads set bits */
    struct profile_frame *top, *last;
    char *base; /* the profile's mapping */
    profile_ref *index;
    uint32_t index_mask;
    uint8_t countdown_step; /* 0 when timing is off, so that no countdown ever ends */
    bool borrowed;          /* a vfork child's: the process-wide tables are its parent's */
    uint32_t outer_ticks;
    struct profile_events *events;             /* the piece being filled; NULL without a timeline */
    uint64_t history_due_ticks[HISTORY_KINDS]; /* a later result may be of a new second */
    uint32_t *waiting_count; /* where its entry's `waiting` leads, or else `no_count` */
    struct profile_thread *thread;
    struct profile_hold *holds;
    uint32_t hold_count, hold_capacity; /* the thread's entry has a copy of the count */
    struct profile_frame *frames;

    /* Without a timeline, the inline path reads only the two cache lines above. */
    uint32_t event_count, event_capacity; /* of the piece being filled */
    uint32_t frame_capacity;
    uint32_t indexed, records, records_with_subject;
    uint32_t no_count;
    profile_ref latest_records[LANE_RECORDS_AHEAD];
    profile_ref spare_records, spare_records_end; /* claimed ahead, so that records lie in a row */
    uint32_t records_in_row; /* since the last that had to lie above all others */
    uint64_t slow_floor[2];  /* the least among the slowest working, and other, calls */
    struct lane_burst burst;
    uint64_t event_bytes;
    uint64_t pause_kept_ns; /* the end of the last call that spanned a pause */
    uint64_t random;
    uint32_t pruned_at_reloads; /* site_reloads, when the index was last pruned */
    uintptr_t readable[LANE_READABLE_PAGES];
    uint32_t readable_epoch;
    struct stack_walker *walker; /* NULL before the first stack is captured */
    struct path_room
        *path_room; /* for joining long paths; NULL before the first, and while in use */
    bool has_path_room;
    profile_ref siblings[LANE_SIBLING_PAIRS][2]; /* recent records on files, by site and place */
    struct profile_process *process;
    uint32_t folded_hash; /* of the latest subject that was too light to name */
    struct lane *inner, *child, *next;
    struct delivery_state *delivery;          /* kept for subscribers, by preload/annotate */
    struct sampled_thread *sampled;           /* kept by preload/cpu */
    struct history *histories[HISTORY_KINDS]; /* kept by preload/history */
    struct heap_lane *heap;                   /* kept by preload/heap */
    struct python_trails *python_trails;      /* kept by preload/python */
    struct totals totals;                     /* in a thread's own lane alone */
    struct lane_asked asked[LANE_ASKED_DEPTHS];
    int tid;
    bool is_shared;      /* other processes count in its entry, before or after this one */
    bool awaits_thread;  /* made by an attachment, for a thread that has not come by yet */
    bool is_out_of_room; /* not even a coarse record could be made */
};

struct lane_locals {
    struct lane *fast; /* what the inline path uses: `own`, or a lane that is always busy */
    struct lane *own;  /* NULL before the thread's first call */
    const struct python_trail *python_trail; /* the latest of `own`, or NULL; for preload/python */
    uint32_t guard;
    uintptr_t guard_position; /* where the guard went up, so that a jump past it lowers it */
    uintptr_t signal_stack, signal_stack_bytes;
};

extern HIDDEN THREAD_LOCAL struct lane_locals lane_locals;

/* Turns the inline path away, and stands for the lane of a thread that could not have one. */
extern HIDDEN struct lane lane_closed;

/* This process's lanes, newest first. */
extern HIDDEN struct lane *lane_list;

/* Makes a lane, or NULL, the calling thread's own. */
void lane_use(struct lane *lane);

/* Raise the guard around code of others that runs on cprof's behalf: its calls are forwarded and
 * not recorded. It nests. */
void guard_raise(void);
void guard_lower(void);

INLINE void lane_release(struct lane *lane)
{
    SIGNAL_FENCE();
    __atomic_store_n(&lane->busy, 0, __ATOMIC_RELAXED);
}

/* The object at a ref that has never left private memory, such as one from the lane's index. */
INLINE void *lane_trusted(const struct lane *lane, profile_ref ref)
{
    return lane->base + (size_t)ref * PROFILE_REF_UNIT;
}

/* As mapping_at(), but with no call: for what this process has claimed, found or taken over. */
INLINE void *lane_at(const struct lane *lane, profile_ref ref)
{
    if (UNLIKELY((uint64_t)ref * PROFILE_REF_UNIT + STORE_TAIL_BYTES > mapping_store.mapped_bytes))
        return mapping_decoy;
    return lane_trusted(lane, ref);
}

/* Doubles the room for open frames, or for held locks. False when the profile is full. */
bool lane_grow_frames(struct lane *lane);
bool lane_grow_holds(struct lane *lane);

/* Adds the duration that waits in the lane's entry to its histogram. */
void lane_bin_waiting(struct lane *lane);

/* The same for an entry that the lane has just been given, perhaps by an ended process. */
void lane_adopt_waiting(struct lane *lane);

/* Visits this process's lanes, those of ended threads included. */
void lane_for_each(void (*visit)(struct lane *lane, void *context), void *context);

/* Shows the lane's frames to readers, through its thread's entry. */
void lane_publish_frames(struct lane *lane);

/* Whether something that began at `earlier` must be over, now that the calling thread is at
 * `position`. The signal stack counts as deeper than any other. */
bool lane_is_over(uintptr_t earlier, uintptr_t position);

/* The entry that the calling thread counts under: its own if it is a vfork child. */
struct profile_process *lane_process(void);

#endif
