/* Handing events to subscribers, at once or through each thread's buffers.
 *
 * A thread uses a subscriber only during a visit, and the end of a subscription waits for the
 * visits in progress. The state belongs to a lane, and passes with it to the next thread. */
#ifndef CPROF_PRELOAD_ANNOTATE_SUBSCRIBERS_DELIVERY_H
#define CPROF_PRELOAD_ANNOTATE_SUBSCRIBERS_DELIVERY_H

#include "include/cprof_tool.h"
#include "preload/annotate/name.h"
#include "preload/thread/lane.h"

struct subscriber {
    bool taken;
    cprof_subscription id; /* 0 unless it is in force; modulo the limit, it is the slot */
    cprof_callback *callback;
    cprof_batch_callback *batch_callback;
    void *data;
    uint32_t capacity;
    uint8_t kinds[NAME_KINDS / 8]; /* a bit for each */
};

/* A ring that its thread fills, and that whoever holds `draining` empties. */
struct event_buffer {
    cprof_subscription subscription;
    uint32_t allocated, next; /* in events; where the next one goes */
    bool draining, stuck;
    uint64_t posted, delivered;
    cprof_event *events;
};

struct delivery_state {
    const uint32_t *process; /* gate.paused: a forked child leaves its parent's events alone */
    uint64_t visits;         /* odd while the thread may be using a subscriber */
    struct event_buffer buffers[CPROF_MAX_SUBSCRIPTIONS];
};

/* Begins a visit of the calling thread, which cannot be nested. */
cprof_status delivery_begin_visit(struct lane *lane, struct delivery_state **state);

static inline void delivery_end_visit(struct delivery_state *state)
{
    /* Pairs with the acquire in delivery_await_visits(). */
    __atomic_store_n(&state->visits, state->visits + 1, __ATOMIC_RELEASE);
}

/* Returns once the visits that have begun are over. Not from inside one. */
void delivery_await_visits(void);

/* Runs the subscriber's callback, and shields the program from it. */
void delivery_call(const struct subscriber *subscriber, const cprof_event *events, size_t count,
                   bool save_vectors);

/* Buffers an event for subscription `id`, and delivers the buffer if that fills it. */
void delivery_buffer(struct delivery_state *state, const struct subscriber *subscriber,
                     cprof_subscription id, const cprof_event *event);

/* Delivers every thread's buffer. Unless `patient`, it gives up on one that another thread has been
 * delivering for too long. */
void delivery_flush(const struct subscriber *subscriber, cprof_subscription id, bool patient);

/* Counts an event that a subscriber will not get. */
void delivery_drop(const char *reason);

#endif
