/* A thread that has made many records on files within one second is in a burst for the rest of that
 * second, and keeps light calls instead (common/format/files/light_calls.h). Async-signal-safe. */
#ifndef CPROF_PRELOAD_RECORD_RECORDS_BURST_H
#define CPROF_PRELOAD_RECORD_RECORDS_BURST_H

#include "common/format/files/light_calls.h"
#include "preload/thread/lane.h"

INLINE bool burst_is_on(const struct lane *lane)
{
    return __atomic_load_n(&lane->burst.end_ticks, __ATOMIC_RELAXED);
}

INLINE void burst_end(struct lane *lane)
{
    __atomic_store_n(&lane->burst.end_ticks, 0, __ATOMIC_RELAXED);
}

INLINE struct profile_light_name *burst_name_at(const struct lane *lane, profile_ref text)
{
    return lane_at(lane, light_name_of_text(text));
}

/* Whether the next call on a light name is to be a light call, if it goes as most do. */
INLINE bool burst_takes(const struct lane *lane, profile_ref text)
{
    return burst_is_on(lane) && SHARED(burst_name_at(lane, text)->weight) < LIGHT_NAME_HEAVY;
}

/* Call for each record that is made on a file. The lane must be held. */
void burst_note_record(struct lane *lane);

/* Makes room for more light calls, or else ends the burst. The lane must be held. */
bool burst_make_room(struct lane *lane);

/* The text of a new light name, or 0. Only for the calling thread's own lane, in a burst. */
profile_ref burst_make_name(struct lane *lane, const char *bytes, size_t size);

/* Call before relying on records to hold all of this process's calls from now on. */
void burst_forbid(void);

#endif
