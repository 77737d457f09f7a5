#include "preload/heap/resident.h"

#include <string.h>

#include "preload/heap/block_counts.h"
#include "preload/profile/clock.h"
#include "preload/sys/file.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/descriptor_turns.h"

enum { INTERVAL_NS = 100000000, GROWTH_DIVISOR = 16, LEAST_GROWTH_BYTES = 1 << 20 };

static uint64_t due_ticks, due_bytes;

static void set_due(uint64_t now_ticks)
{
    uint64_t bytes = block_counts_live_bytes();
    bytes += bytes / GROWTH_DIVISOR + LEAST_GROWTH_BYTES;
    __atomic_store_n(&due_ticks, now_ticks + clock_from_ns(INTERVAL_NS), __ATOMIC_RELAXED);
    if (bytes > __atomic_load_n(&due_bytes, __ATOMIC_RELAXED))
        __atomic_store_n(&due_bytes, bytes, __ATOMIC_RELAXED);
}

/* For a line such as "VmRSS:     2048 kB". */
static uint64_t bytes_after(const char *status, const char *label)
{
    const char *at = strstr(status, label);
    for (at = at ? at + strlen(label) : ""; *at == ' ' || *at == '\t';)
        at++;
    return file_number_after(at, "") << 10;
}

static void read_status(void *unused)
{
    (void)unused;
    char status[8192];
    long size = file_read("/proc/thread-self/status", status, sizeof status);
    if (size <= 0)
        return;
    if (lane_locals.own && lane_locals.own->thread)
        lane_locals.own->totals.own_read_bytes += (uint64_t)size;
    block_counts_heap->resident_bytes = bytes_after(status, "VmRSS:");
    block_counts_heap->anonymous_bytes = bytes_after(status, "RssAnon:");
    block_counts_heap->most_resident_bytes = bytes_after(status, "VmHWM:");
    block_counts_heap->table_bytes = blocks_table_bytes();
    block_counts_heap->resident_ticks = block_counts_heap->resident_bytes ? clock_now() : 0;
}

static void read_in_turn(void *unused)
{
    descriptor_turn_try(read_status, unused);
}

void resident_read(void)
{
    set_due(clock_now());
    ON_SIDE_STACK(read_in_turn, NULL);
}

void resident_review(uint64_t now_ticks)
{
    if (UNLIKELY(now_ticks > __atomic_load_n(&due_ticks, __ATOMIC_RELAXED) ||
                 block_counts_live_bytes() > __atomic_load_n(&due_bytes, __ATOMIC_RELAXED)))
        resident_read();
}

void resident_start(void)
{
    due_bytes = 0;
    set_due(clock_now());
}
