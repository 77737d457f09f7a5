#include "preload/record/records/burst.h"

#include <string.h>

#include "common/base/amounts.h"
#include "common/format/waiting.h"
#include "preload/history/history.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/intern.h"
#include "preload/profile/name_weights.h"
#include "preload/profile/run_settings.h"
#include "preload/record/records/make.h"

enum {
    RECORDS_TO_BEGIN = 256,
    FIRST_CALLS = 64,
    MOST_CALLS = 2048, /* in a block */
    /* Light calls grow with use, as records do not. So a run stops keeping them at this size, or
     * at this fraction of its limit. */
    MOST_BYTES = 4 << 20,
    PROFILE_SHARE = 32,
};

static bool is_forbidden;

/* Each of these wants a record for every call, or for a later process to find. */
static bool needs_records(const struct lane *lane)
{
    return __atomic_load_n(&is_forbidden, __ATOMIC_RELAXED) || lane->events || lane->is_shared ||
           lane->borrowed || run_settings.stacks_ns != SETTINGS_NO_STACKS ||
           run_settings.timing != TIMING_ALL || run_settings.budget;
}

void burst_note_record(struct lane *lane)
{
    struct lane_burst *burst = &lane->burst;
    if (record_subjects_are_spent(lane)) {
        burst_end(lane);
        return;
    }
    if (++burst->records % RECORDS_TO_BEGIN || burst_is_on(lane) || !gate.fast ||
        needs_records(lane))
        return;
    /* Were the last RECORDS_TO_BEGIN all made within this second? */
    uint32_t second = history_second_of(clock_now());
    uint32_t before = burst->records == RECORDS_TO_BEGIN
                          ? history_second_of(lane->thread->start_ticks)
                          : burst->second;
    burst->second = second;
    burst->next = burst->end = NULL; /* a block is of one second */
    if (second != before || !burst_make_room(lane))
        return;
    burst->most_ticks = (uint32_t)least_of(clock_from_ns(WAITING_LEAST_NS), 1 << LIGHT_TICK_BITS);
    burst->weight_ticks = (uint32_t)clock_from_ns(WEIGHT_NS) + 1;
    __atomic_store_n(&burst->end_ticks, history_end_of(second), __ATOMIC_RELAXED);
}

static bool take_from_budget(uint64_t bytes)
{
    struct profile_section *section = intern_section(PROFILE_SECTION_LIGHT, sizeof(uint64_t));
    return section && !mapping_is_nearly_full() &&
           __atomic_add_fetch(section->data, bytes, __ATOMIC_RELAXED) <=
               least_of(MOST_BYTES, mapping_store.limit_bytes / PROFILE_SHARE);
}

bool burst_make_room(struct lane *lane)
{
    struct lane_burst *burst = &lane->burst;
    uint32_t capacity = burst->next ? least_of(2 * burst->capacity, MOST_CALLS) : FIRST_CALLS;
    struct profile_light_calls *block;
    size_t bytes = sizeof *block + capacity * sizeof *block->calls;
    profile_ref ref = take_from_budget(bytes + burst->name_bytes)
                          ? store_claim(&mapping_store, bytes, LIGHT_CALLS_ALIGNMENT, STORE_DETAIL)
                          : 0;
    burst->name_bytes = 0;
    if (!ref) {
        burst_end(lane);
        return false;
    }
    block = lane_trusted(lane, ref);
    *block = (struct profile_light_calls){lane->thread->light_calls, capacity, burst->second,
                                          LIGHT_CALLS_MARK};
    /* Pairs with a reader's acquire of the list: a listed block has its size. */
    __atomic_store_n(&lane->thread->light_calls, ref, __ATOMIC_RELEASE);
    burst->capacity = capacity;
    burst->end = NULL; /* so that a jump out of a handler leaves no room, and not too much */
    SIGNAL_FENCE();
    burst->next = block->calls;
    SIGNAL_FENCE();
    burst->end = block->calls + capacity;
    return true;
}

profile_ref burst_make_name(struct lane *lane, const char *bytes, size_t size)
{
    struct {
        struct profile_light_name name;
        uint32_t size;
        char bytes[];
    } * made;
    size_t made_bytes = sizeof *made + size + 1;
    profile_ref ref = store_claim(&mapping_store, made_bytes, PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return 0;
    made = lane_trusted(lane, ref);
    made->size = (uint32_t)size;
    memcpy(made->bytes, bytes, size);
    lane->burst.names++;
    lane->burst.name_bytes += (uint32_t)made_bytes;
    return mapping_ref(&made->size);
}

static void end_in(struct lane *lane, void *unused)
{
    (void)unused;
    burst_end(lane);
}

void burst_forbid(void)
{
    if (!__atomic_load_n(&is_forbidden, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&is_forbidden, true, __ATOMIC_RELAXED))
        lane_for_each(end_in, NULL);
}
