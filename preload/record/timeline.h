/* Each thread's ring of latest events. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_TIMELINE_H
#define CPROF_PRELOAD_RECORD_TIMELINE_H

#include "preload/thread/lane.h"

/* Gives the lane's thread a ring, if the settings ask for one. */
void timeline_start(struct lane *lane);

/* Moves on from a full piece: to a new one, or to the oldest. */
void timeline_turn(struct lane *lane);

static inline uint32_t timeline_duration(uint64_t ticks)
{
    return ticks < EVENT_LONG ? (uint32_t)ticks
                              : (uint32_t)(ticks >> EVENT_LONG_SHIFT) | EVENT_LONG;
}

/* Only when lane->events. */
INLINE void timeline_add(struct lane *lane, profile_ref record, uint64_t start, uint32_t duration)
{
    if (UNLIKELY(lane->event_count == lane->event_capacity))
        timeline_turn(lane);
    struct profile_events *piece = lane->events;
    uint64_t count = lane->event_count++;
    __builtin_prefetch(&piece->events[count] + 16, 1);
    piece->events[count] = (struct profile_event){start, record, duration};
    /* Pairs with a reader's acquire of the count: a counted event is whole. */
    __atomic_store_n(&piece->count, count + 1, __ATOMIC_RELEASE);
}

#endif
