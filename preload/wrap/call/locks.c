#include "preload/wrap/call/locks.h"

#include <string.h>

#include "preload/profile/gap.h"
#include "preload/profile/name_weights.h"
#include "preload/record/fast.h"
#include "preload/record/probe_call.h"
#include "preload/record/record.h"
#include "preload/thread/lane.h"

/* Bounds the search at each unlock, and what piles up when other threads do the unlocking. */
enum { MOST_HOLDS = 256 };

struct probe_token locks_enter_folded(uint32_t op, uintptr_t site, uintptr_t position,
                                      uint64_t lock, uint64_t key)
{
    struct probe_token token = {0};
    struct lane *lane = lane_locals.fast;
    if (!record_subjects_are_spent(lane))
        return token;
    lane->folded_hash = record_subject_hash(lock);
    struct probe_call call = {
        .op = op, .site = site, .position = position, .subject = PROBE_FOLDED, .through.key = key};
    if (!name_weights_add(lane->folded_hash, 1))
        fast_enter(call, &token);
    return token;
}

bool holds_make_room(struct lane *lane)
{
    if (lane->hold_capacity < MOST_HOLDS)
        return lane_grow_holds(lane);
    memcpy(lane->holds, lane->holds + MOST_HOLDS / 2, MOST_HOLDS / 2 * sizeof *lane->holds);
    holds_set_count(lane, MOST_HOLDS / 2);
    gap_note(GAP_UNTIMED_CALLS, "lock hold times",
             "a thread had over 256 locks that it had not unlocked; the oldest lost their "
             "hold time and their holder");
    return true;
}

bool holds_bring_last(struct lane *lane, uint64_t address)
{
    struct profile_hold *last = &lane->holds[lane->hold_count - 1];
    for (struct profile_hold *hold = last; hold-- > lane->holds;)
        if (hold->address == address) {
            struct profile_hold found = *hold;
            for (; hold < last; hold++)
                hold[0] = hold[1];
            *last = found;
            return true;
        }
    return false;
}

/* Makes the lane busy, unless a probe that this interrupts has. False in a child that a handler has
 * forked just before: the lane is its parent's. Either way, end_change() must follow. */
INLINE bool begin_change(struct lane *lane, uintptr_t *was_busy)
{
    *was_busy = __atomic_load_n(&lane->busy, __ATOMIC_RELAXED);
    __atomic_store_n(&lane->busy, *was_busy ?: ARCH_CALL_POSITION(), __ATOMIC_RELAXED);
    SIGNAL_FENCE();
    return lane == lane_locals.own;
}

INLINE void end_change(struct lane *lane, uintptr_t was_busy)
{
    if (!was_busy)
        lane_release(lane);
}

void holds_add(struct lane *lane, struct profile_hold hold)
{
    uintptr_t was_busy;
    if (!lane || !lane->thread)
        return;
    if (begin_change(lane, &was_busy))
        holds_append(lane, hold);
    end_change(lane, was_busy);
}

const struct profile_hold *holds_release(uint64_t address, uint64_t ticks)
{
    struct lane *lane = lane_locals.own;
    uintptr_t was_busy;
    if (!holds_count(lane))
        return NULL;
    const struct profile_hold *hold =
        begin_change(lane, &was_busy) ? holds_remove(lane, address, ticks) : NULL;
    end_change(lane, was_busy);
    return hold;
}
