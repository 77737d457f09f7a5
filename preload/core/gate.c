#include "preload/core/gate.h"

#include <pthread.h>

#include "common/kernel.h"
#include "common/pause.h"
#include "preload/core/clock.h"
#include "preload/core/lane.h"
#include "preload/core/process.h"
#include "preload/core/runtime.h"

struct gate gate;
uint32_t gate_detours;

void gate_set_detour(enum gate_detour reason, bool on)
{
    uint32_t before = on ? __atomic_fetch_or(&gate_detours, reason, __ATOMIC_SEQ_CST)
                         : __atomic_fetch_and(&gate_detours, ~reason, __ATOMIC_SEQ_CST);
    if (((before & reason) != 0) == on)
        return;
    for (unsigned symbol = 0; symbol < CATALOG_COUNT; symbol++)
        __atomic_store_n(&gate.modes[symbol], GATE_UNSET, __ATOMIC_RELAXED);
    __atomic_store_n(&gate.fast, gate.ready && !gate_detours, __ATOMIC_SEQ_CST);
}

static bool is_detoured(unsigned symbol)
{
    uint32_t common = DETOUR_LOG | DETOUR_CLOCK | DETOUR_STACKS | DETOUR_BARE;
    uint32_t own = DETOUR_GROUP << catalog_rows[catalog_rows[symbol].base].group;
    return __atomic_load_n(&gate_detours, __ATOMIC_SEQ_CST) & (common | own);
}

void gate_set_mode(unsigned symbol, enum gate_mode mode)
{
    if (mode == GATE_FAST && is_detoured(symbol))
        mode = GATE_GENERAL;
    /* Sequentially consistent with gate_set_detour(): one of the two sees the other's store. */
    __atomic_store_n(&gate.modes[symbol], mode, __ATOMIC_SEQ_CST);
    if (mode == GATE_FAST && is_detoured(symbol))
        __atomic_store_n(&gate.modes[symbol], GATE_UNSET, __ATOMIC_RELAXED);
}

static void ask_to_recheck(struct lane *lane, void *unused)
{
    (void)unused;
    __atomic_fetch_or(&lane->detour, LANE_RECHECK, __ATOMIC_SEQ_CST);
}

/* A probe that a jump abandoned stays busy, so the wait has a limit. */
static void await_probe(struct lane *lane, void *unused)
{
    (void)unused;
    for (int turns = 0; turns < 10000 && lane->thread->handle != pthread_self() &&
                        __atomic_load_n(&lane->busy, __ATOMIC_RELAXED);
         turns++)
        KERNEL(sched_yield);
}

void gate_pause(bool paused, bool strict)
{
    if (!gate.ready && !runtime_ready())
        return;
    pause_set(process_self, paused, clock_moment_ns(clock_now()));
    if (process_is_first())
        __atomic_store_n(&runtime_store.header->paused, paused, __ATOMIC_RELAXED);
    if (!paused || !strict)
        return;
    lane_for_each(ask_to_recheck, NULL);
    /* Probes use no fence; this gives their stores to `busy` time to arrive. */
    KERNEL(sched_yield);
    lane_for_each(await_probe, NULL);
}
