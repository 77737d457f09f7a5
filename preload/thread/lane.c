#include "preload/thread/lane.h"

#include <string.h>

#include "preload/arch/arch.h"
#include "preload/profile/gap.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"

enum { FIRST_FRAMES = 8, FIRST_HOLDS = 8 };

struct lane lane_closed = {.busy = 1, .detour = LANE_SHARED};
struct lane *lane_list;

THREAD_LOCAL struct lane_locals lane_locals = {.fast = &lane_closed};

static void choose_fast(void)
{
    lane_locals.fast = lane_locals.own && !lane_locals.guard ? lane_locals.own : &lane_closed;
}

void lane_use(struct lane *lane)
{
    lane_locals.python_trail = NULL;
    lane_locals.own = lane;
    choose_fast();
    log_thread_index = lane && lane->thread ? lane->thread->index : 0;
}

void guard_raise(void)
{
    if (!lane_locals.guard)
        lane_locals.guard_position = ARCH_CALL_POSITION();
    lane_locals.guard++;
    choose_fast();
    SIGNAL_FENCE();
}

void guard_lower(void)
{
    SIGNAL_FENCE();
    if (lane_locals.guard)
        lane_locals.guard--;
    choose_fast();
}

/* Moves an array in the profile to one of `capacity` items. The old one is left for readers. */
static void *regrow(const void *old, size_t used, size_t capacity, size_t item_size)
{
    profile_ref ref = store_claim(&mapping_store, capacity * item_size, 64, STORE_DETAIL);
    if (!ref) {
        gap_note_full();
        return NULL;
    }
    return old ? memcpy(mapping_at(ref), old, used * item_size) : mapping_at(ref);
}

void lane_publish_frames(struct lane *lane)
{
    uint32_t deepest = lane->frame_capacity - 1;
    lane->last = lane->frames + (deepest < run_settings.depth ? deepest : run_settings.depth);
    if (!lane->thread)
        return;
    lane->thread->frames = mapping_ref(lane->frames);
    SIGNAL_FENCE();
    lane->thread->frame_capacity = lane->frame_capacity;
}

bool lane_grow_frames(struct lane *lane)
{
    uint32_t capacity = lane->frame_capacity ? 2 * lane->frame_capacity : FIRST_FRAMES;
    struct profile_frame *frames =
        regrow(lane->frames, lane->frame_capacity, capacity, sizeof *frames);
    if (!frames)
        return false;
    frames[0].stack_pointer = UINT64_MAX;
    lane->top = lane->frames ? frames + (lane->top - lane->frames) : frames;
    lane->frames = frames;
    lane->frame_capacity = capacity;
    lane_publish_frames(lane);
    return true;
}

bool lane_grow_holds(struct lane *lane)
{
    uint32_t capacity = lane->hold_capacity ? 2 * lane->hold_capacity : FIRST_HOLDS;
    struct profile_hold *holds = regrow(lane->holds, lane->hold_capacity, capacity, sizeof *holds);
    if (!holds)
        return false;
    lane->holds = holds;
    lane->thread->holds = mapping_ref(holds);
    SIGNAL_FENCE();
    lane->thread->hold_capacity = lane->hold_capacity = capacity;
    return true;
}

void lane_bin_waiting(struct lane *lane)
{
    uint32_t *count = lane->waiting_count, before = *count;
    lane->thread->waiting = 0;
    lane->waiting_count = &lane->no_count;
    SIGNAL_FENCE();
    /* It can be full only if there was no room for another block, and then its record says so. */
    *count = before + (before < UINT32_MAX);
    lane->no_count = 0;
}

void lane_adopt_waiting(struct lane *lane)
{
    uint64_t waiting = SHARED(lane->thread->waiting);
    struct profile_histogram *histogram = mapping_at(waiting >> 32);
    lane->waiting_count =
        waiting >> 32 ? &histogram->counts[waiting % HISTOGRAM_FIRST_BUCKETS] : &lane->no_count;
    lane_bin_waiting(lane);
}

static bool on_signal_stack(uintptr_t position)
{
    return position - lane_locals.signal_stack < lane_locals.signal_stack_bytes;
}

bool lane_is_over(uintptr_t earlier, uintptr_t position)
{
    if (on_signal_stack(earlier) != on_signal_stack(position))
        return on_signal_stack(earlier);
    return earlier <= position;
}

struct profile_process *lane_process(void)
{
    const struct lane *lane = lane_locals.own;
    if (lane && lane->borrowed)
        return lane->process ? lane->process : &process_unlisted;
    return process_self;
}

void lane_for_each(void (*visit)(struct lane *lane, void *context), void *context)
{
    /* Pairs with the release in preload/record/lanes.c: a listed lane is whole. */
    for (struct lane *own = __atomic_load_n(&lane_list, __ATOMIC_ACQUIRE); own; own = own->next)
        for (struct lane *lane = own; lane && lane->thread; lane = lane->inner)
            visit(lane, context);
}
