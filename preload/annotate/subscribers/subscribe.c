/* Subscriptions, and the observer that feeds them. */
#include <string.h>

#include "common/format/catalog.h"
#include "preload/annotate/subscribers/delivery.h"
#include "preload/annotate/subscribers/registry.h"
#include "preload/profile/clock.h"
#include "preload/profile/mapping.h"
#include "preload/record/probe.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/arena.h"
#include "preload/thread/lane.h"

static struct subscriber *subscribers; /* CPROF_MAX_SUBSCRIPTIONS of them */
static uint32_t active_slots;          /* a bit for each */
static uint32_t subscription_count, changes;

static uint64_t run_ns(uint64_t ticks)
{
    return ticks ? clock_to_ns(ticks - mapping_store.header->start_ticks) : 0;
}

static cprof_event event_of(const struct probe_event *seen, cprof_kind kind, int tid)
{
    cprof_event event = {.kind = kind,
                         .operation = seen->op + 1,
                         .phase = seen->leaving ? CPROF_EXIT : CPROF_ENTER,
                         .tid = tid,
                         .site = (const void *)seen->site};
    if (seen->leaving) {
        uint32_t outcome = seen->outcome & ~(uint32_t)OUTCOME_CONTENDED;
        event.start_ns = run_ns(seen->start_ticks);
        event.end_ns = run_ns(seen->end_ticks);
        event.bytes = seen->amount;
        event.error = outcome < OUTCOME_ADDRINFO ? (int32_t)outcome : -1;
    }
    return event;
}

static bool wants(const struct subscriber *subscriber, cprof_kind kind, bool leaving)
{
    return subscriber->kinds[kind / 8] >> kind % 8 & 1 && (leaving || subscriber->callback);
}

static void observe(struct lane *lane, const struct probe_event *seen)
{
    struct registry_entry op = registry_entry(seen->op);
    /* Pairs with toggle_slot(): an active slot has its kinds. */
    uint32_t slots = __atomic_load_n(&active_slots, __ATOMIC_ACQUIRE);
    /* A first look, which only a visit can confirm, spares most calls the visit. */
    while (slots && !wants(&subscribers[__builtin_ctz(slots)], op.kind, seen->leaving))
        slots &= slots - 1;
    if (!slots)
        return;
    struct delivery_state *state;
    if (UNLIKELY(delivery_begin_visit(lane, &state) != CPROF_OK)) {
        delivery_drop("a signal handler made a call during a flush");
        return;
    }
    cprof_event event = event_of(seen, op.kind, lane->tid);
    for (; slots; slots &= slots - 1) {
        const struct subscriber *subscriber = &subscribers[__builtin_ctz(slots)];
        /* Read after the visit began: either this sees the exchange in cprof_unsubscribe(), or that
         * waits for the visit. */
        cprof_subscription id = __atomic_load_n(&subscriber->id, __ATOMIC_SEQ_CST);
        if (!id || !wants(subscriber, op.kind, seen->leaving))
            continue;
        if (subscriber->callback)
            delivery_call(subscriber, &event, 1, op.has_stub);
        else
            delivery_buffer(state, subscriber, id, &event);
    }
    delivery_end_visit(state);
}

static uint32_t wanted_groups(uint32_t slots)
{
    uint32_t groups = 0;
    for (enum catalog_group group = 0; group < GROUP_COUNT; group++) {
        const struct name *kind = name_kind(catalog_group_name(group));
        for (uint32_t left = slots; kind && left; left &= left - 1)
            groups |= (uint32_t)wants(&subscribers[__builtin_ctz(left)], kind->id, true) << group;
    }
    return groups;
}

static void toggle_slot(cprof_subscription id)
{
    uint32_t bit = 1U << id % CPROF_MAX_SUBSCRIPTIONS;
    /* Pairs with the acquire in observe(). */
    __atomic_xor_fetch(&active_slots, bit, __ATOMIC_SEQ_CST);
    /* A slot may change hands meanwhile, so the slots alone do not show that nothing changed. */
    uint32_t change = __atomic_add_fetch(&changes, 1, __ATOMIC_SEQ_CST), set_for;
    do {
        set_for = change;
        uint32_t slots = __atomic_load_n(&active_slots, __ATOMIC_SEQ_CST);
        probe_observe(slots ? observe : NULL, wanted_groups(slots));
    } while ((change = __atomic_load_n(&changes, __ATOMIC_SEQ_CST)) != set_for);
}

/* Begins a visit, during which the subscriber stays as it is. */
static cprof_status visit(cprof_subscription id, struct delivery_state **state,
                          struct subscriber **found)
{
    struct subscriber *all = arena_peek(&subscribers);
    if (!all || !id)
        return CPROF_BAD_SUBSCRIPTION;
    if (lane_locals.guard)
        return CPROF_IN_CALLBACK;
    struct lane *lane = runtime_lane();
    cprof_status status = lane ? delivery_begin_visit(lane, state) : CPROF_UNTRACED;
    *found = &all[id % CPROF_MAX_SUBSCRIPTIONS];
    if (status != CPROF_OK || __atomic_load_n(&(*found)->id, __ATOMIC_SEQ_CST) == id)
        return status;
    delivery_end_visit(*state);
    return CPROF_BAD_SUBSCRIPTION;
}

static cprof_status flush(cprof_subscription id, bool patient)
{
    struct delivery_state *state;
    struct subscriber *subscriber;
    cprof_status status = visit(id, &state, &subscriber);
    if (status == CPROF_OK) {
        delivery_flush(subscriber, id, patient);
        delivery_end_visit(state);
    }
    return status;
}

static void flush_all(void)
{
    for (unsigned slot = 0; slot < CPROF_MAX_SUBSCRIPTIONS; slot++)
        flush(__atomic_load_n(&subscribers[slot].id, __ATOMIC_RELAXED), false);
}

static struct subscriber *take_slot(void)
{
    static bool flushes_at_finish;
    struct subscriber *all = arena_once(&subscribers, CPROF_MAX_SUBSCRIPTIONS * sizeof *all);
    if (all && !__atomic_exchange_n(&flushes_at_finish, true, __ATOMIC_RELAXED))
        ending_at_process_end(flush_all);
    for (unsigned slot = 0; all && slot < CPROF_MAX_SUBSCRIPTIONS; slot++)
        /* Pairs with the release in cprof_unsubscribe(). */
        if (!__atomic_exchange_n(&all[slot].taken, true, __ATOMIC_ACQUIRE))
            return &all[slot];
    return NULL;
}

static cprof_status subscribe(const cprof_kind *kinds, size_t kind_count,
                              const struct subscriber *wanted, cprof_subscription *subscription)
{
    if ((!wanted->callback && !wanted->batch_callback) || (kind_count && !kinds) || !subscription)
        return CPROF_BAD_ARGUMENT;
    for (size_t i = 0; i < kind_count; i++)
        if (!name_kind_at(kinds[i]))
            return CPROF_BAD_KIND;
    if (!runtime_ready())
        return CPROF_UNTRACED;
    struct subscriber *subscriber = take_slot();
    if (!subscriber)
        return CPROF_NO_ROOM;
    subscriber->callback = wanted->callback;
    subscriber->batch_callback = wanted->batch_callback;
    subscriber->data = wanted->data;
    subscriber->capacity = wanted->capacity;
    memset(subscriber->kinds, kind_count ? 0 : 0xff, sizeof subscriber->kinds);
    for (size_t i = 0; i < kind_count; i++)
        subscriber->kinds[kinds[i] / 8] |= 1 << kinds[i] % 8;

    uint32_t number = __atomic_fetch_add(&subscription_count, 1, __ATOMIC_RELAXED);
    *subscription =
        (number % (UINT32_MAX / CPROF_MAX_SUBSCRIPTIONS) + 1) * CPROF_MAX_SUBSCRIPTIONS +
        (uint32_t)(subscriber - subscribers);
    toggle_slot(*subscription);
    /* Puts it in force. Pairs with the loads in observe() and visit(), which then see it whole. */
    __atomic_store_n(&subscriber->id, *subscription, __ATOMIC_SEQ_CST);
    return CPROF_OK;
}

EXPORT cprof_status cprof_subscribe(const cprof_kind *kinds, size_t kind_count,
                                    cprof_callback *callback, void *data,
                                    cprof_subscription *subscription)
{
    return subscribe(kinds, kind_count, &(struct subscriber){.callback = callback, .data = data},
                     subscription);
}

EXPORT cprof_status cprof_subscribe_buffer(const cprof_kind *kinds, size_t kind_count,
                                           size_t capacity, cprof_batch_callback *callback,
                                           void *data, cprof_subscription *subscription)
{
    if (!capacity || capacity > CPROF_MAX_BUFFER_EVENTS)
        return CPROF_BAD_ARGUMENT;
    struct subscriber wanted = {
        .batch_callback = callback, .data = data, .capacity = (uint32_t)capacity};
    return subscribe(kinds, kind_count, &wanted, subscription);
}

EXPORT cprof_status cprof_flush(cprof_subscription subscription)
{
    return flush(subscription, true);
}

EXPORT cprof_status cprof_unsubscribe(cprof_subscription subscription)
{
    struct delivery_state *state;
    struct subscriber *subscriber;
    cprof_status status = visit(subscription, &state, &subscriber);
    if (status != CPROF_OK)
        return status;
    cprof_subscription id = subscription;
    /* Of several threads that end one subscription, one wins. No visit that begins later uses it.
     */
    bool ours = __atomic_compare_exchange_n(&subscriber->id, &id, 0, false, __ATOMIC_SEQ_CST,
                                            __ATOMIC_SEQ_CST);
    /* Two threads that waited for each other's visits would wait for ever. */
    delivery_end_visit(state);
    if (!ours)
        return CPROF_BAD_SUBSCRIPTION;
    toggle_slot(subscription);
    delivery_await_visits();
    delivery_begin_visit(lane_locals.own, &state);
    delivery_flush(subscriber, subscription, true);
    delivery_end_visit(state);
    /* Pairs with the exchange in take_slot(). */
    __atomic_store_n(&subscriber->taken, false, __ATOMIC_RELEASE);
    return CPROF_OK;
}
