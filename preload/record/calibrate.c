#include "preload/record/calibrate.h"

#include "preload/profile/clock.h"
#include "preload/record/duration.h"
#include "preload/record/fast.h"
#include "preload/record/record.h"
#include "preload/thread/lane.h"

enum { ROUNDS = 4, CALLS = 24, SITE = 1, POSITION = 8 };

/* A profile of one record, in private memory. */
struct rehearsal {
    uint64_t unused;
    struct profile_record record;
    struct profile_thread thread;
    struct profile_frame frames[2];
    uint32_t histogram[2 + HISTOGRAM_FIRST_BUCKETS];
};

static NOINLINE void rehearse(struct lane *lane)
{
    profile_ref ref = record_find(lane, SITE, 0, 0);
    struct profile_record *record = lane_at(lane, ref);
    lane->top[1].start_ticks = clock_now();
    struct profile_frame *frame = frame_push(lane, record, ref, POSITION);
    duration_bin_quickly(lane, record, clock_now() - frame->start_ticks);
    lane->top = frame - 1;
}

void calibrate_probe(struct profile_header *header)
{
    struct rehearsal stage = {
        .record = {.key_site = SITE,
                   .first_histogram = offsetof(struct rehearsal, histogram) / PROFILE_REF_UNIT,
                   .quick_count = (uint16_t)histogram_floor(HISTOGRAM_FIRST_BUCKETS)}};
    profile_ref index = offsetof(struct rehearsal, record) / PROFILE_REF_UNIT;
    struct lane lane = {.top = stage.frames,
                        .base = (char *)&stage,
                        .index = &index,
                        .waiting_count = stage.histogram,
                        .thread = &stage.thread};
    uint64_t least = UINT64_MAX, inside = 0;
    for (int round = 0; round < ROUNDS; round++) {
        stage.record.total_ticks = 0;
        uint64_t start = clock_now();
        for (int call = 0; call < CALLS; call++)
            rehearse(&lane);
        uint64_t elapsed = clock_now() - start;
        if (elapsed < least) {
            least = elapsed;
            inside = stage.record.total_ticks;
        }
    }
    header->probe_ticks = (uint32_t)(least / CALLS);
    header->probe_outer_ticks = (uint32_t)((least - inside) / CALLS);
}
