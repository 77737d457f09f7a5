#include "preload/core/lease.h"

#include "common/nanoseconds.h"
#include "preload/core/frames.h"
#include "preload/core/gate.h"
#include "preload/sys/signals.h"

/* The state is in the gate, so that a forked child starts afresh. */
enum { FEW_PAUSES = 2, MOST_PAUSES = 200, PAUSE_NS = 10000 };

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
    for (int pauses = 0; pauses < MOST_PAUSES; pauses++) {
        uint32_t free = 0;
        if (__atomic_compare_exchange_n(&gate.lease, &free, 1, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
            return true;
        nanoseconds_sleep(PAUSE_NS);
    }
    return false;
}

/* With the lease taken no new call begins, so only one that is blocked outlasts this. The program
 * is made to wait for such a call once, and not each time. */
static bool calls_end(void)
{
    static bool is_blocked;
    int own = bracket != 0; /* a handler has interrupted it, so it takes no descriptor meanwhile */
    for (int pauses = 0; __atomic_load_n(&gate.descriptor_calls, __ATOMIC_SEQ_CST) > own;
         pauses++) {
        if (pauses == (is_blocked ? FEW_PAUSES : MOST_PAUSES)) {
            is_blocked = true;
            return false;
        }
        nanoseconds_sleep(PAUSE_NS);
    }
    is_blocked = false;
    return true;
}

bool lease_run(void (*function)(void *), void *argument)
{
    /* A handler that opened a file here would wait for its own thread. */
    uint64_t mask = signals_block(SIGNALS_ALL);
    bool taken = mask != SIGNALS_ALL && take(), runs = taken && calls_end();
    if (runs)
        function(argument);
    if (taken)
        __atomic_store_n(&gate.lease, 0, __ATOMIC_RELEASE);
    signals_restore(mask);
    return runs;
}
