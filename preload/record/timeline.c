#include "preload/record/timeline.h"

#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/thread/lane.h"

/* Pieces double, so that a quiet thread takes little; an eighth of the ring is the most that is
 * lost at once when it wraps. */
enum { FIRST_PIECE_BYTES = 512, LARGEST_PIECE_BYTES = 256 << 10, LEAST_PIECES = 8 };

static profile_ref add_piece(struct lane *lane)
{
    uint64_t ring_bytes = run_settings.timeline_bytes;
    uint64_t bytes =
        lane->event_bytes < LARGEST_PIECE_BYTES ? lane->event_bytes : LARGEST_PIECE_BYTES;
    if (bytes > ring_bytes / LEAST_PIECES)
        bytes = ring_bytes / LEAST_PIECES;
    if (bytes < FIRST_PIECE_BYTES)
        bytes = FIRST_PIECE_BYTES;
    if (lane->event_bytes + bytes > ring_bytes && lane->event_bytes)
        bytes = ring_bytes > lane->event_bytes ? ring_bytes - lane->event_bytes : 0;
    uint32_t capacity = (uint32_t)(bytes / sizeof(struct profile_event));
    if (!capacity)
        return 0;
    profile_ref ref = 0;
    if (!mapping_is_nearly_full())
        ref = store_claim(&mapping_store, sizeof(struct profile_events) + bytes, PROFILE_REF_UNIT,
                          STORE_DETAIL);
    if (!ref) {
        gap_note(GAP_DROPPED_EVENTS, "timeline",
                 "the profile had no room for a thread's whole ring");
        lane->event_bytes = ring_bytes;
        return 0;
    }
    ((struct profile_events *)lane_at(lane, ref))->capacity = capacity;
    lane->event_bytes += bytes;
    return ref;
}

/* Makes the lane fill a piece from its start. A forged one gives way to the present piece. */
static void fill(struct lane *lane, profile_ref ref)
{
    struct profile_events *piece = lane_at(lane, ref);
    uint32_t capacity = SHARED(piece->capacity);
    lane->event_count = 0;
    if (!capacity || piece == (void *)mapping_decoy ||
        !mapping_holds(ref, sizeof *piece + (uint64_t)capacity * sizeof *piece->events))
        return;
    lane->events = piece;
    lane->event_capacity = capacity;
}

void timeline_start(struct lane *lane)
{
    lane->event_bytes = 0;
    profile_ref ref = run_settings.timeline_bytes ? add_piece(lane) : 0;
    lane->events = NULL;
    if (ref)
        fill(lane, ref);
    /* Pairs with a reader's acquire of the ring: a listed piece has its capacity. */
    __atomic_store_n(&lane->thread->events, ref, __ATOMIC_RELEASE);
}

void timeline_turn(struct lane *lane)
{
    struct profile_events *full = lane->events;
    uint64_t number = full->first_number + full->count;
    profile_ref added = full->next ? 0 : add_piece(lane);
    fill(lane, added ?: full->next ?: lane->thread->events);
    struct profile_events *piece = lane->events;
    piece->count = 0;
    /* Both pair with a reader's acquires: it sees that the piece was reused before any new event.
     */
    __atomic_store_n(&piece->first_number, number, __ATOMIC_RELEASE);
    if (added)
        __atomic_store_n(&full->next, added, __ATOMIC_RELEASE);
}
