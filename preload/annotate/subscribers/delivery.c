#include "preload/annotate/mailroom.h"

#include <errno.h>
#include <pthread.h>

#include "common/nanoseconds.h"
#include "preload/arch/arch.h"
#include "preload/core/gap.h"
#include "preload/core/gate.h"
#include "preload/sys/arena.h"

/* A callback may be waiting for a lock that the program holds, so we do not wait for it for ever.
 */
enum { NAP_NS = 50000, PATIENCE_NAPS = 20000 };

struct delivery {
    const struct subscriber *subscriber;
    cprof_subscription id;
    bool patient;
};

static struct mailroom *room_of(const struct lane *lane)
{
    /* Pairs with the store in mailroom_enter(). */
    struct mailroom *room = __atomic_load_n(&lane->mailroom, __ATOMIC_SEQ_CST);
    return room && room->process == gate.paused ? room : NULL;
}

cprof_status mailroom_enter(struct lane *lane, struct mailroom **entered)
{
    struct mailroom *room = room_of(lane);
    if (UNLIKELY(!room)) {
        if (!(room = arena_claim(sizeof *room)))
            return CPROF_NO_ROOM;
        room->process = gate.paused;
        __atomic_store_n(&lane->mailroom, room, __ATOMIC_SEQ_CST);
    }
    if (UNLIKELY(room->visits % 2))
        return CPROF_IN_CALLBACK;
    /* Either this visit sees that a subscription has ended, or its end waits for this visit. */
    __atomic_store_n(&room->visits, room->visits + 1, __ATOMIC_SEQ_CST);
    *entered = room;
    return CPROF_OK;
}

static void await_visit(struct lane *lane, void *unused)
{
    (void)unused;
    const struct mailroom *room = room_of(lane);
    if (!room)
        return;
    uint64_t visits = __atomic_load_n(&room->visits, __ATOMIC_SEQ_CST);
    while (visits % 2 && __atomic_load_n(&room->visits, __ATOMIC_ACQUIRE) == visits)
        nanoseconds_sleep(NAP_NS);
}

void mailroom_await_visits(void)
{
    lane_for_each(await_visit, NULL);
}

void mailroom_drop(const char *reason)
{
    gap_note(GAP_DROPPED_EVENTS, "subscriber", reason);
}

struct parcel {
    const struct subscriber *subscriber;
    const cprof_event *events;
    size_t count;
};

/* A callback that writes must not make a cancellation point of the call that it watches. */
static void call_tool(void *context)
{
    const struct parcel *parcel = context;
    const struct subscriber *subscriber = parcel->subscriber;
    int error = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    guard_raise();
    if (subscriber->callback)
        subscriber->callback(parcel->events, subscriber->data);
    else
        subscriber->batch_callback(parcel->events, parcel->count, subscriber->data);
    guard_lower();
    pthread_setcancelstate(cancel_state, NULL);
    errno = error;
}

void mailroom_hand_over(const struct subscriber *subscriber, const cprof_event *events,
                        size_t count, bool save_vectors)
{
    struct parcel parcel = {subscriber, events, count};
    if (save_vectors)
        arch_call_saving_vectors(call_tool, &parcel);
    else
        call_tool(&parcel);
}

/* False if another thread is at it. */
static bool try_to_deliver(struct mailbox *box, const struct subscriber *subscriber)
{
    /* Pairs with the release below. */
    if (__atomic_exchange_n(&box->draining, true, __ATOMIC_ACQUIRE))
        return false;
    /* These two pair with their opposites in mailroom_post(). */
    for (uint64_t posted = __atomic_load_n(&box->posted, __ATOMIC_ACQUIRE);
         box->delivered < posted;) {
        uint64_t first = box->delivered % subscriber->capacity, count = posted - box->delivered;
        if (count > subscriber->capacity - first)
            count = subscriber->capacity - first;
        mailroom_hand_over(subscriber, box->events + first, count, true);
        __atomic_store_n(&box->delivered, box->delivered + count, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&box->draining, false, __ATOMIC_RELEASE);
    return true;
}

static bool deliver(struct mailbox *box, const struct subscriber *subscriber, bool patient)
{
    for (unsigned naps = 0; !try_to_deliver(box, subscriber); naps++) {
        if (!patient && naps == PATIENCE_NAPS)
            return false;
        nanoseconds_sleep(NAP_NS);
    }
    return true;
}

/* Hands a mailbox, which an earlier subscription has left empty, to a new one. */
static bool mailbox_assign(struct mailbox *box, cprof_subscription id, uint32_t capacity)
{
    if (box->room < capacity) {
        uint32_t room = capacity > 2 * box->room ? capacity : 2 * box->room;
        cprof_event *events = arena_claim(room * sizeof *events);
        if (!events)
            return false;
        box->events = events;
        box->room = room;
    }
    box->posted = box->delivered = box->next = 0;
    /* Pairs with the acquire in deliver_lane(). */
    __atomic_store_n(&box->subscription, id, __ATOMIC_RELEASE);
    return true;
}

static bool mailbox_full(const struct mailbox *box, uint32_t capacity)
{
    return box->posted - __atomic_load_n(&box->delivered, __ATOMIC_ACQUIRE) == capacity;
}

void mailroom_post(struct mailroom *room, const struct subscriber *subscriber,
                   cprof_subscription id, const cprof_event *event)
{
    struct mailbox *box = &room->boxes[id % CPROF_MAX_SUBSCRIPTIONS];
    uint32_t capacity = subscriber->capacity;
    if (UNLIKELY(box->subscription != id) && !mailbox_assign(box, id, capacity)) {
        mailroom_drop("no memory for a buffer");
        return;
    }
    if (UNLIKELY(mailbox_full(box, capacity)) && (box->stuck || !deliver(box, subscriber, false))) {
        box->stuck = true;
        mailroom_drop("a buffer was full while its callback was blocked");
        return;
    }
    box->stuck = false;
    box->events[box->next] = *event;
    box->next = box->next + 1 == capacity ? 0 : box->next + 1;
    __atomic_store_n(&box->posted, box->posted + 1, __ATOMIC_RELEASE);
    if (UNLIKELY(mailbox_full(box, capacity)))
        try_to_deliver(box, subscriber);
}

static void deliver_lane(struct lane *lane, void *context)
{
    const struct delivery *delivery = context;
    struct mailroom *room = room_of(lane);
    struct mailbox *box = room ? &room->boxes[delivery->id % CPROF_MAX_SUBSCRIPTIONS] : NULL;
    if (box && __atomic_load_n(&box->subscription, __ATOMIC_ACQUIRE) == delivery->id &&
        !deliver(box, delivery->subscriber, delivery->patient))
        mailroom_drop("a callback was still running when the process ended");
}

void mailroom_deliver_all(const struct subscriber *subscriber, cprof_subscription id, bool patient)
{
    lane_for_each(deliver_lane, &(struct delivery){subscriber, id, patient});
}
