/* Where one thread meets the subscribers: whether it is inside one, and its buffers for them. A
 * mailroom belongs to a lane, and passes with it from an ended thread to the next. */
#ifndef CPROF_PRELOAD_ANNOTATE_MAILROOM_H
#define CPROF_PRELOAD_ANNOTATE_MAILROOM_H

#include "include/cprof_tool.h"
#include "preload/annotate/name.h"
#include "preload/core/lane.h"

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
struct mailbox {
    cprof_subscription subscription;
    uint32_t room, next; /* events allocated, and where the next one goes */
    bool draining, stuck;
    uint64_t posted, delivered;
    cprof_event *events;
};

struct mailroom {
    const uint32_t *process; /* gate.paused: a forked child leaves its parent's events alone */
    uint64_t visits;         /* odd while the thread may be using a subscriber */
    struct mailbox boxes[CPROF_MAX_SUBSCRIPTIONS];
};

/* Begins a visit of the calling thread, which cannot be nested. */
cprof_status mailroom_enter(struct lane *lane, struct mailroom **room);

static inline void mailroom_leave(struct mailroom *room)
{
    /* Pairs with the acquire in mailroom_await_visits(). */
    __atomic_store_n(&room->visits, room->visits + 1, __ATOMIC_RELEASE);
}

/* Returns once the visits that have begun are over. Not from inside one. */
void mailroom_await_visits(void);

/* Runs the subscriber's callback, and shields the program from it. */
void mailroom_hand_over(const struct subscriber *subscriber, const cprof_event *events,
                        size_t count, bool save_vectors);

/* Buffers an event for subscription `id`, and delivers the buffer if that fills it. */
void mailroom_post(struct mailroom *room, const struct subscriber *subscriber,
                   cprof_subscription id, const cprof_event *event);

/* Delivers every thread's buffer. Unless `patient`, it gives up on one that another thread has been
 * delivering for too long. */
void mailroom_deliver_all(const struct subscriber *subscriber, cprof_subscription id, bool patient);

/* Counts an event that a subscriber will not get. */
void mailroom_drop(const char *reason);

#endif
