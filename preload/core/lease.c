#include "preload/core/lease.h"

#include "common/nanoseconds.h"
#include "preload/core/frames.h"
#include "preload/core/gate.h"
#include "preload/sys/signals.h"

/* The state is in the gate, so that a forked child starts afresh. */
enum { MOST_PAUSES = 8, PAUSE_NS = 10000 };

/* Where the thread's outermost bracket began, or 0. */
static THREAD_LOCAL uintptr_t bracket;

void lease_exclude(uintptr_t position)
{
    /* Sequentially consistent with lease_run(): one of the two sees the other. */
    if (!bracket)
        __atomic_fetch_add(&gate.descriptor_calls, 1, __ATOMIC_SEQ_CST);
    if (!bracket || frames_is_over(bracket, position))
        bracket = position;
    while (UNLIKELY(__atomic_load_n(&gate.lease, __ATOMIC_SEQ_CST)))
        nanoseconds_sleep(PAUSE_NS);
}

void lease_allow(uintptr_t position)
{
    if (!bracket || !frames_is_over(bracket, position))
        return;
    bracket = 0;
    SIGNAL_FENCE();
    __atomic_fetch_sub(&gate.descriptor_calls, 1, __ATOMIC_RELEASE);
}

void lease_forget(void)
{
    bracket = 0;
}

static bool take(void)
{
    uint32_t free = 0;
    if (!__atomic_compare_exchange_n(&gate.lease, &free, 1, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_RELAXED))
        return false;
    if (__atomic_load_n(&gate.descriptor_calls, __ATOMIC_SEQ_CST) <= 0)
        return true;
    __atomic_store_n(&gate.lease, 0, __ATOMIC_RELEASE);
    return false;
}

void lease_run(void (*function)(void *), void *argument)
{
    /* A handler that opened a file here would wait for its own thread. */
    uint64_t mask = signals_block(SIGNALS_ALL);
    for (int pauses = 0; mask != SIGNALS_ALL && pauses < MOST_PAUSES; pauses++) {
        if (take()) {
            function(argument);
            __atomic_store_n(&gate.lease, 0, __ATOMIC_RELEASE);
            break;
        }
        nanoseconds_sleep(PAUSE_NS);
    }
    signals_restore(mask);
}
