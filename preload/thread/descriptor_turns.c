#include "preload/thread/descriptor_turns.h"

#include "common/base/nanoseconds.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/sys/signals.h"
#include "preload/thread/lane.h"

/* The state is in the gate, so that a forked child starts afresh. */
enum { FEW_PAUSES = 2, MOST_PAUSES = 200, PAUSES_FOR_A_STOPPED_THREAD = 10000, PAUSE_NS = 10000 };

/* Where the thread's outermost bracket began, or 0. */
static THREAD_LOCAL uintptr_t bracket;

/* The one call that may be waiting for a peer: its thread's `bracket`, and when it began. */
static uintptr_t *waiter;
static uint64_t waiter_ticks;

static void stop_waiting(void)
{
    if (UNLIKELY(__atomic_load_n(&waiter, __ATOMIC_RELAXED) == &bracket)) {
        __atomic_store_n(&waiter_ticks, 0, __ATOMIC_SEQ_CST);
        __atomic_store_n(&waiter, NULL, __ATOMIC_SEQ_CST);
    }
}

void descriptor_call_awaits_peer(void)
{
    uintptr_t *none = NULL;
    if (__atomic_compare_exchange_n(&waiter, &none, &bracket, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_RELAXED))
        __atomic_store_n(&waiter_ticks, clock_now(), __ATOMIC_SEQ_CST);
}

/* Those that may yet change a descriptor. The kernel sets a number aside for an open before it
 * waits. The count is read first, as a waiter's ticks are cleared before that falls. */
static int calls_under_way(void)
{
    enum { SURELY_WAITING_NS = 50000000 };
    int calls = __atomic_load_n(&gate.descriptor_calls, __ATOMIC_SEQ_CST);
    uint64_t since = __atomic_load_n(&waiter_ticks, __ATOMIC_SEQ_CST),
             now = since ? clock_now() : 0;
    bool is_own = __atomic_load_n(&waiter, __ATOMIC_RELAXED) == &bracket;
    return calls -
           (calls && !is_own && now > since && clock_to_ns(now - since) > SURELY_WAITING_NS);
}

/* The thread whose turn it is may be stopped until this call is over: LeakSanitizer stops them all
 * with ptrace, and then makes a pipe. So a turn that lasts over half a second or so is ended. */
static NOINLINE void await_turn(void)
{
    for (int pauses = 0; pauses < PAUSES_FOR_A_STOPPED_THREAD; pauses++) {
        nanoseconds_sleep(PAUSE_NS);
        if (!__atomic_load_n(&gate.descriptor_turn, __ATOMIC_SEQ_CST))
            return;
    }
    __atomic_store_n(&gate.descriptor_turn, 0, __ATOMIC_RELAXED);
}

void descriptor_call_begin(uintptr_t position)
{
    stop_waiting(); /* this may be a handler's call, within that bracket */
    /* Sequentially consistent with descriptor_turn_run(): one of the two sees the other. */
    if (!bracket)
        __atomic_fetch_add(&gate.descriptor_calls, 1, __ATOMIC_SEQ_CST);
    if (!bracket || lane_is_over(bracket, position))
        bracket = position;
    if (UNLIKELY(__atomic_load_n(&gate.descriptor_turn, __ATOMIC_SEQ_CST)))
        await_turn();
}

void descriptor_call_end(uintptr_t position)
{
    if (!bracket || !lane_is_over(bracket, position))
        return;
    stop_waiting();
    bracket = 0;
    SIGNAL_FENCE();
    __atomic_fetch_sub(&gate.descriptor_calls, 1, __ATOMIC_RELEASE);
}

bool descriptor_calls_are_under_way(void)
{
    return calls_under_way();
}

bool descriptor_call_is_open(void)
{
    return bracket;
}

void descriptor_turns_forget(void)
{
    bracket = 0;
    if (waiter) {
        waiter = NULL;
        waiter_ticks = 0;
    }
}

/* Threads often end together, and each then wants a turn. Waking costs them more than the holder's
 * work does, so their pauses grow. */
static bool take(void)
{
    enum { LONGEST_PAUSE_NS = 3000000 };
    for (long pause_ns = PAUSE_NS; pause_ns < LONGEST_PAUSE_NS; pause_ns += pause_ns / 4) {
        uint32_t free = 0;
        if (__atomic_compare_exchange_n(&gate.descriptor_turn, &free, 1, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
            return true;
        nanoseconds_sleep(pause_ns);
    }
    return false;
}

/* With the turn taken no new call begins, so only one that is blocked outlasts this. The program
 * is made to wait for such a call once, and not each time. */
static bool calls_end(void)
{
    static bool is_blocked;
    int own = bracket != 0; /* a handler has interrupted it, so it takes no descriptor meanwhile */
    for (int pauses = 0; calls_under_way() > own; pauses++) {
        if (pauses == (is_blocked ? FEW_PAUSES : MOST_PAUSES)) {
            is_blocked = true;
            return false;
        }
        nanoseconds_sleep(PAUSE_NS);
    }
    is_blocked = false;
    return true;
}

bool descriptor_turn_run(void (*function)(void *), void *argument)
{
    /* A handler that opened a file here would wait for its own thread. */
    uint64_t mask = signals_block(SIGNALS_ALL);
    bool taken = mask != SIGNALS_ALL && take(), runs = taken && calls_end();
    if (runs)
        function(argument);
    if (taken)
        __atomic_store_n(&gate.descriptor_turn, 0, __ATOMIC_RELEASE);
    signals_restore(mask);
    return runs;
}

bool descriptor_turn_try(void (*function)(void *), void *argument)
{
    uint32_t free = 0;
    if (!__atomic_compare_exchange_n(&gate.descriptor_turn, &free, 1, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_RELAXED))
        return false;
    bool runs = calls_under_way() <= (bracket != 0);
    if (runs)
        function(argument);
    __atomic_store_n(&gate.descriptor_turn, 0, __ATOMIC_RELEASE);
    return runs;
}
