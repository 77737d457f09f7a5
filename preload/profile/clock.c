#include "preload/profile/clock.h"

#include <string.h>
#include <time.h>

#include "common/base/nanoseconds.h"
#include "common/format/identity.h"
#include "preload/arch/arch.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/sys/elf.h"
#include "preload/sys/file.h"

static enum profile_clock source;

/* For PROFILE_CLOCK_MONOTONIC: libc's function, and the way from our time namespace to the run's.
 */
static int (*libc_clock_gettime)(clockid_t, struct timespec *);
static int64_t offset_ns;

static NOINLINE uint64_t monotonic_now(void)
{
    struct timespec time;
    uint64_t ns = libc_clock_gettime && !libc_clock_gettime(CLOCK_MONOTONIC_RAW, &time)
                      ? nanoseconds_of(time)
                      : nanoseconds_from_kernel(CLOCK_MONOTONIC_RAW);
    return ns ? ns + (uint64_t)offset_ns : 0;
}

uint64_t clock_now(void)
{
    if (LIKELY(source == PROFILE_CLOCK_COUNTER))
        return arch_ticks();
    return source == PROFILE_CLOCK_MONOTONIC ? monotonic_now() : 0;
}

uint64_t clock_to_ns(uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * mapping_store.header->ns_per_tick_q32 >> 32);
}

uint64_t clock_from_ns(uint64_t ns)
{
    unsigned __int128 ticks =
        ((unsigned __int128)ns << 32) / (SHARED(mapping_store.header->ns_per_tick_q32) ?: 1);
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

void clock_follow_namespace(void)
{
    if (mapping_store.header->clock != PROFILE_CLOCK_MONOTONIC)
        return;
    /* By name it might be another library's, such as libfaketime's. */
    if (!libc_clock_gettime)
        libc_clock_gettime = elf_in_libc("clock_gettime", NULL);
    offset_ns = identity_clock_offset_ns(mapping_store.header);
}

/* An earlier pair by the clock that gave `now`, whose ticks are 0 if there is none. The run's first
 * will not do in another time namespace, or after the machine has slept. */
static struct pair comparable_pair(struct pair now)
{
    enum { PLAUSIBLE_NS = 1000000 };
    static struct pair own;
    static int64_t own_epoch_ns;
    const struct profile_header *header = mapping_store.header;
    struct pair first = {header->start_ticks, header->start_monotonic_ns};
    uint64_t expected_ns = first.ns + clock_to_ns(now.ticks - first.ticks);
    if (now.ns - expected_ns + PLAUSIBLE_NS < 2UL * PLAUSIBLE_NS)
        return first;
    int64_t epoch_ns = identity_epoch_ns();
    if (identity_epochs_agree(epoch_ns, header->epoch_ns))
        return first;
    if (identity_epochs_agree(epoch_ns, own_epoch_ns))
        return own;
    own = now;
    own_epoch_ns = epoch_ns;
    return (struct pair){0};
}

static uint64_t rate_between(struct pair from, struct pair to)
{
    if (!from.ticks || to.ns <= from.ns || to.ticks <= from.ticks)
        return 0;
    return (uint64_t)(((unsigned __int128)(to.ns - from.ns) << 32) / (to.ticks - from.ticks));
}

static void start_run(struct profile_header *header)
{
    source = PROFILE_CLOCK_COUNTER;
    struct pair start = read_pair();
    /* The profile is older than its first tick, from which all dates are reckoned. */
    header->start_realtime_ns = nanoseconds_from_kernel(CLOCK_REALTIME);
    /* `cprof run` made the profile, and a launcher may have changed the namespace since. */
    header->start_monotonic_ns = start.ns + (uint64_t)identity_clock_offset_ns(header);
    uint64_t rate = 0;
    if (counter_is_trusted()) {
        struct pair now = read_pair();
        rate = rate_between(start, now);
        header->start_ticks = start.ticks;
        header->calibrated_ticks = now.ticks;
    } else {
        source = PROFILE_CLOCK_MONOTONIC;
        header->start_ticks = header->calibrated_ticks = header->start_monotonic_ns;
    }
    header->ns_per_tick_q32 = rate ?: (uint64_t)1 << 32;
    header->clock = source;
}

void clock_start(void)
{
    source = mapping_store.header->clock;
    if (source == PROFILE_CLOCK_UNSET)
        start_run(mapping_store.header);
    clock_follow_namespace();
    gate_set_detour(DETOUR_CLOCK, source != PROFILE_CLOCK_COUNTER);
}

void clock_refine(uint64_t now_ticks)
{
    struct profile_header *header = mapping_store.header;
    uint64_t last = __atomic_load_n(&header->calibrated_ticks, __ATOMIC_RELAXED);
    if (LIKELY(now_ticks <= 2 * last - header->start_ticks) || source != PROFILE_CLOCK_COUNTER ||
        !__atomic_compare_exchange_n(&header->calibrated_ticks, &last, now_ticks, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    struct pair now = read_pair();
    uint64_t rate = now.ns ? rate_between(comparable_pair(now), now) : 0;
    /* A virtual machine that was moved or paused can see its counter jump. */
    uint64_t old = header->ns_per_tick_q32;
    if (rate && (clock_to_ns(last - header->start_ticks) < 1000000 ||
                 (rate > old - old / 64 && rate < old + old / 64)))
        __atomic_store_n(&header->ns_per_tick_q32, rate, __ATOMIC_RELAXED);
}

uint64_t clock_moment_ns(uint64_t ticks)
{
    const struct profile_header *header = mapping_store.header;
    if (!ticks)
        return 0;
    clock_refine(ticks);
    return header->start_monotonic_ns +
           clock_to_ns(ticks > header->start_ticks ? ticks - header->start_ticks : 0);
}

void clock_allow(bool allowed)
{
    source = allowed ? mapping_store.header->clock : PROFILE_CLOCK_UNSET;
    gate_set_detour(DETOUR_CLOCK, source != PROFILE_CLOCK_COUNTER);
}
