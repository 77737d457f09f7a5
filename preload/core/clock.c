#include "preload/core/clock.h"

#include <string.h>
#include <time.h>

#include "common/nanoseconds.h"
#include "preload/arch/arch.h"
#include "preload/core/gate.h"
#include "preload/core/runtime.h"
#include "preload/sys/file.h"

static enum profile_clock source;

uint64_t clock_now(void)
{
    if (LIKELY(source == PROFILE_CLOCK_COUNTER))
        return arch_ticks();
    return source == PROFILE_CLOCK_MONOTONIC ? nanoseconds_now(CLOCK_MONOTONIC_RAW) : 0;
}

uint64_t clock_to_ns(uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * runtime_store.header->ns_per_tick_q32 >> 32);
}

uint64_t clock_from_ns(uint64_t ns)
{
    unsigned __int128 ticks = ((unsigned __int128)ns << 32) / runtime_store.header->ns_per_tick_q32;
    return ticks > UINT64_MAX ? UINT64_MAX : (uint64_t)ticks;
}

/* The kernel drops a counter that it has seen misbehave from this list. */
static bool counter_is_trusted(void)
{
    char names[128];
    return !ARCH_CLOCK_SOURCE[0] ||
           file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource", names,
                     sizeof names) <= 0 ||
           strstr(names, ARCH_CLOCK_SOURCE " ");
}

struct pair {
    uint64_t ticks, ns;
};

/* The tightest of a few tries, since any one may be interrupted. */
static struct pair read_pair(void)
{
    struct pair best = {0};
    uint64_t least = UINT64_MAX;
    for (int try = 0; try < 3; try++) {
        uint64_t before = clock_now();
        uint64_t ns = nanoseconds_from_kernel(CLOCK_MONOTONIC_RAW);
        uint64_t spread = clock_now() - before;
        if (spread < least) {
            least = spread;
            best = (struct pair){before + spread / 2, ns};
        }
    }
    return best;
}

void clock_start(void)
{
    struct profile_header *header = runtime_store.header;
    source = header->clock;
    if (source == PROFILE_CLOCK_UNSET) {
        source = PROFILE_CLOCK_COUNTER;
        struct pair start = read_pair();
        if (!counter_is_trusted()) {
            source = PROFILE_CLOCK_MONOTONIC;
            start.ticks = start.ns;
        }
        header->start_ticks = header->calibrated_ticks = start.ticks;
        header->start_monotonic_ns = start.ns;
        header->ns_per_tick_q32 = (uint64_t)1 << 32;
        header->clock = source;
        clock_refine(clock_now());
    }
    gate_set_detour(DETOUR_CLOCK, source != PROFILE_CLOCK_COUNTER);
}

void clock_refine(uint64_t now_ticks)
{
    struct profile_header *header = runtime_store.header;
    uint64_t last = __atomic_load_n(&header->calibrated_ticks, __ATOMIC_RELAXED);
    if (LIKELY(now_ticks <= 2 * last - header->start_ticks) || source != PROFILE_CLOCK_COUNTER)
        return;
    __atomic_store_n(&header->calibrated_ticks, now_ticks, __ATOMIC_RELAXED);
    struct pair now = read_pair();
    if (now.ns <= header->start_monotonic_ns || now.ticks <= header->start_ticks)
        return;
    uint64_t rate = (uint64_t)(((unsigned __int128)(now.ns - header->start_monotonic_ns) << 32) /
                               (now.ticks - header->start_ticks));
    /* A process in a time namespace, or one that slept through a suspend, sees another offset. */
    uint64_t old = header->ns_per_tick_q32;
    if (rate && (clock_to_ns(last - header->start_ticks) < 1000000 ||
                 (rate > old - old / 64 && rate < old + old / 64)))
        __atomic_store_n(&header->ns_per_tick_q32, rate, __ATOMIC_RELAXED);
}

uint64_t clock_moment_ns(uint64_t ticks)
{
    const struct profile_header *header = runtime_store.header;
    if (!ticks)
        return 0;
    clock_refine(ticks);
    return header->start_monotonic_ns +
           clock_to_ns(ticks > header->start_ticks ? ticks - header->start_ticks : 0);
}

void clock_allow(bool allowed)
{
    source = allowed ? runtime_store.header->clock : PROFILE_CLOCK_UNSET;
    gate_set_detour(DETOUR_CLOCK, source != PROFILE_CLOCK_COUNTER);
}
