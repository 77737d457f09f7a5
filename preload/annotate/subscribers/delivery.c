#include "preload/annotate/subscribers/delivery.h"

#include <errno.h>
#include <pthread.h>

#include "common/base/nanoseconds.h"
#include "preload/arch/arch.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/sys/arena.h"
#include "preload/thread/lane.h"
#include "preload/thread/open_guard.h"

/* A callback may be waiting for a lock that the program holds, so we do not wait for it for ever.
 */
enum { NAP_NS = 50000, PATIENCE_NAPS = 20000 };

struct flush {
    const struct subscriber *subscriber;
    cprof_subscription id;
    bool patient;
};

static struct delivery_state *state_of(const struct lane *lane)
{
    /* Pairs with the store in delivery_begin_visit(). */
    struct delivery_state *state = __atomic_load_n(&lane->delivery, __ATOMIC_SEQ_CST);
    return state && state->process == gate.paused ? state : NULL;
}

cprof_status delivery_begin_visit(struct lane *lane, struct delivery_state **entered)
{
    struct delivery_state *state = state_of(lane);
    if (UNLIKELY(!state)) {
        if (!(state = arena_claim(sizeof *state)))
            return CPROF_NO_ROOM;
        state->process = gate.paused;
        /* Pairs with the load in state_of(). It is in one total order with the end of a
         * subscription, which therefore cannot miss a thread's first visit. */
        __atomic_store_n(&lane->delivery, state, __ATOMIC_SEQ_CST);
    }
    if (UNLIKELY(state->visits % 2))
        return CPROF_IN_CALLBACK;
    /* Either this visit sees that a subscription has ended, or its end waits for this visit. */
    __atomic_store_n(&state->visits, state->visits + 1, __ATOMIC_SEQ_CST);
    *entered = state;
    return CPROF_OK;
}

static void await_visit(struct lane *lane, void *unused)
{
    (void)unused;
    const struct delivery_state *state = state_of(lane);
    if (!state)
        return;
    /* The first load pairs with the store in delivery_begin_visit(), and the second with that in
     * delivery_end_visit(). Any change means that this visit is over; a later one sees the end. */
    uint64_t visits = __atomic_load_n(&state->visits, __ATOMIC_SEQ_CST);
    while (visits % 2 && __atomic_load_n(&state->visits, __ATOMIC_ACQUIRE) == visits)
        nanoseconds_sleep(NAP_NS);
}

void delivery_await_visits(void)
{
    lane_for_each(await_visit, NULL);
}

void delivery_drop(const char *reason)
{
    gap_note(GAP_DROPPED_EVENTS, "subscriber", reason);
}

struct batch {
    const struct subscriber *subscriber;
    const cprof_event *events;
    size_t count;
};

/* A callback that writes must not make a cancellation point of the call that it watches. */
static void call_tool(void *context)
{
    const struct batch *batch = context;
    const struct subscriber *subscriber = batch->subscriber;
    int error = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    open_guard_raise();
    if (subscriber->callback)
        subscriber->callback(batch->events, subscriber->data);
    else
        subscriber->batch_callback(batch->events, batch->count, subscriber->data);
    open_guard_lower("calls during a subscriber's callback");
    pthread_setcancelstate(cancel_state, NULL);
    errno = error;
}

void delivery_call(const struct subscriber *subscriber, const cprof_event *events, size_t count,
                   bool save_vectors)
{
    struct batch batch = {subscriber, events, count};
    if (save_vectors)
        arch_call_saving_vectors(call_tool, &batch);
    else
        call_tool(&batch);
}

/* False if another thread is at it. */
static bool try_to_deliver(struct event_buffer *buffer, const struct subscriber *subscriber)
{
    /* Pairs with the release below. */
    if (__atomic_exchange_n(&buffer->draining, true, __ATOMIC_ACQUIRE))
        return false;
    /* These two pair with their opposites in delivery_buffer(). */
    for (uint64_t posted = __atomic_load_n(&buffer->posted, __ATOMIC_ACQUIRE);
         buffer->delivered < posted;) {
        uint64_t first = buffer->delivered % subscriber->capacity,
                 count = posted - buffer->delivered;
        if (count > subscriber->capacity - first)
            count = subscriber->capacity - first;
        delivery_call(subscriber, buffer->events + first, count, true);
        __atomic_store_n(&buffer->delivered, buffer->delivered + count, __ATOMIC_RELEASE);
    }
    /* Pairs with the exchange above: the next to deliver starts where this stopped. */
    __atomic_store_n(&buffer->draining, false, __ATOMIC_RELEASE);
    return true;
}

static bool deliver(struct event_buffer *buffer, const struct subscriber *subscriber, bool patient)
{
    for (unsigned naps = 0; !try_to_deliver(buffer, subscriber); naps++) {
        if (!patient && naps == PATIENCE_NAPS)
            return false;
        nanoseconds_sleep(NAP_NS);
    }
    return true;
}

/* Hands a buffer, which an earlier subscription has left empty, to a new one. */
static bool buffer_assign(struct event_buffer *buffer, cprof_subscription id, uint32_t capacity)
{
    if (buffer->allocated < capacity) {
        uint32_t allocated = capacity > 2 * buffer->allocated ? capacity : 2 * buffer->allocated;
        cprof_event *events = arena_claim(allocated * sizeof *events);
        if (!events)
            return false;
        buffer->events = events;
        buffer->allocated = allocated;
    }
    buffer->posted = buffer->delivered = buffer->next = 0;
    /* Pairs with the acquire in deliver_lane(). */
    __atomic_store_n(&buffer->subscription, id, __ATOMIC_RELEASE);
    return true;
}

static bool buffer_full(const struct event_buffer *buffer, uint32_t capacity)
{
    /* Pairs with the release in try_to_deliver(): a delivered event's place may be used again. */
    return buffer->posted - __atomic_load_n(&buffer->delivered, __ATOMIC_ACQUIRE) == capacity;
}

void delivery_buffer(struct delivery_state *state, const struct subscriber *subscriber,
                     cprof_subscription id, const cprof_event *event)
{
    struct event_buffer *buffer = &state->buffers[id % CPROF_MAX_SUBSCRIPTIONS];
    uint32_t capacity = subscriber->capacity;
    if (UNLIKELY(buffer->subscription != id) && !buffer_assign(buffer, id, capacity)) {
        delivery_drop("no memory for a buffer");
        return;
    }
    if (UNLIKELY(buffer_full(buffer, capacity)) &&
        (buffer->stuck || !deliver(buffer, subscriber, false))) {
        buffer->stuck = true;
        delivery_drop("a buffer was full while its callback was blocked");
        return;
    }
    buffer->stuck = false;
    buffer->events[buffer->next] = *event;
    buffer->next = buffer->next + 1 == capacity ? 0 : buffer->next + 1;
    /* Pairs with the acquire in try_to_deliver(): a posted event is whole. */
    __atomic_store_n(&buffer->posted, buffer->posted + 1, __ATOMIC_RELEASE);
    if (UNLIKELY(buffer_full(buffer, capacity)))
        try_to_deliver(buffer, subscriber);
}

static void deliver_lane(struct lane *lane, void *context)
{
    const struct flush *flush = context;
    struct delivery_state *state = state_of(lane);
    struct event_buffer *buffer =
        state ? &state->buffers[flush->id % CPROF_MAX_SUBSCRIPTIONS] : NULL;
    /* Pairs with the release in buffer_assign(). */
    if (buffer && __atomic_load_n(&buffer->subscription, __ATOMIC_ACQUIRE) == flush->id &&
        !deliver(buffer, flush->subscriber, flush->patient))
        delivery_drop("a callback was still running when the process ended");
}

void delivery_flush(const struct subscriber *subscriber, cprof_subscription id, bool patient)
{
    lane_for_each(deliver_lane, &(struct flush){subscriber, id, patient});
}
