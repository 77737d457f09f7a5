/* Timing one call in W gives a total whose relative variance is about W * S2 / S1^2, where S1 and
 * S2 are the sums of the durations and of their squares. Each site gets the largest W that keeps
 * this small, so a heavy tail keeps a site fully timed for as long as it matters. Intervals are
 * random, so no period in the workload can line up with them. */
#include "preload/record/sampled_timing.h"

#include "common/format/catalog.h"
#include "preload/profile/clock.h"
#include "preload/profile/mapping.h"
#include "preload/record/record.h"
#include "preload/thread/lane.h"

enum {
    MOST_INTERVAL = 128,
    INVERSE_VARIANCE = 2500, /* a standard error of 2% */
    SHORT_NS = 1000,
    REVIEW_ONE_IN = 256,
    LEAST_RATIONED_SAMPLES = 64,
    /* A lone timed call mispredicts branches that the others do not, and reads up to 15 ns long.
     * So a few before it are timed too, and thrown away. Catalog calls are too short to need it. */
    REHEARSALS = 4,
    ONE_REHEARSAL = 256,
    /* Interrupts lengthen a few calls at every site; a tail this thin moves the total little. */
    IGNORED_TAIL_SHARE = 20,
};

static uint64_t next_random(struct lane *lane)
{
    lane->random ^= lane->random << 13;
    lane->random ^= lane->random >> 7;
    lane->random ^= lane->random << 17;
    return lane->random;
}

/* The block with the highest first bucket under *bucket, which becomes that bucket; or NULL. */
static const struct profile_histogram *
block_below(const struct lane *lane, const struct profile_record *record, unsigned *bucket)
{
    const struct profile_histogram *best = NULL;
    unsigned limit = *bucket;
    for (profile_ref ref = record->histograms; ref;) {
        const struct profile_histogram *block = lane_at(lane, ref);
        unsigned first = SHARED(block->first_bucket);
        if (first < limit && (!best || first > *bucket)) {
            best = block;
            *bucket = first;
        }
        ref = mapping_next(ref, &block->next);
    }
    return best;
}

static bool is_ignorable(const struct profile_record *record, uint64_t ticks)
{
    return ticks <= record->total_ticks / IGNORED_TAIL_SHARE;
}

static unsigned __int128 squares_of(const struct profile_record *record,
                                    struct histogram_entry entry)
{
    uint64_t ticks = histogram_middle(entry.bucket), sum = ticks * entry.count;
    return is_ignorable(record, sum) ? 0 : (unsigned __int128)ticks * sum;
}

/* A record's first durations are in no order, so each is weighed alone. */
static unsigned __int128 early_squares(const struct lane *lane, const struct profile_record *record)
{
    unsigned __int128 squares = 0;
    for (unsigned i = 0; i < RECORD_INLINE_DURATIONS && record->inline_buckets[i]; i++)
        squares += squares_of(record, (struct histogram_entry){record->inline_buckets[i] - 1U, 1});
    unsigned first = HISTOGRAM_SPARSE + 1;
    const struct profile_histogram *block = block_below(lane, record, &first);
    for (unsigned i = 0; first == HISTOGRAM_SPARSE && i < HISTOGRAM_SPARSE_BUCKETS; i++)
        squares += squares_of(record, histogram_entry(block, i));
    return squares;
}

static unsigned __int128 sum_of_squares(const struct lane *lane,
                                        const struct profile_record *record)
{
    unsigned __int128 squares = early_squares(lane, record);
    uint64_t tail_ticks = 0;
    unsigned first = HISTOGRAM_BUCKETS;
    for (const struct profile_histogram *block; (block = block_below(lane, record, &first));) {
        unsigned buckets = SHARED(block->buckets) == HISTOGRAM_FIRST_BUCKETS
                               ? HISTOGRAM_FIRST_BUCKETS
                               : HISTOGRAM_BLOCK_BUCKETS;
        for (unsigned bucket = first + buckets; bucket-- > first;) {
            uint32_t count = block->counts[bucket & (buckets - 1)];
            if (!count)
                continue;
            uint64_t ticks = histogram_middle(bucket);
            tail_ticks += ticks * count;
            if (!is_ignorable(record, tail_ticks))
                squares += (unsigned __int128)ticks * ticks * count;
        }
    }
    return squares;
}

static uint16_t choose_interval(const struct lane *lane, const struct profile_record *record)
{
    uint64_t calls = SHARED(record->calls);
    if (calls < INVERSE_VARIANCE || clock_to_ns(record->total_ticks / calls) > SHORT_NS)
        return 1;
    unsigned __int128 interval = (unsigned __int128)record->total_ticks * record->total_ticks /
                                 (sum_of_squares(lane, record) * INVERSE_VARIANCE + 1);
    return interval < 1 ? 1 : interval > MOST_INTERVAL ? MOST_INTERVAL : (uint16_t)interval;
}

/* One sample never stands for much of what a record has seen. */
static uint16_t rationed_interval(const struct profile_record *record)
{
    uint64_t interval = SHARED(record->calls) / LEAST_RATIONED_SAMPLES + 1;
    return interval > MOST_INTERVAL ? MOST_INTERVAL : (uint16_t)interval;
}

/* A record is either fully timed, with a weight of 0 and perhaps a quick range; or sampled, with no
 * quick range, which leaves quick_low free for its mean interval and the rehearsals to come. */
static void set_interval(struct profile_record *record, uint16_t interval, uint64_t random)
{
    if (interval == 1) {
        record->weight = 0;
        record->countdown = 0;
        return;
    }
    record->quick_count = 0;
    SIGNAL_FENCE();
    record->quick_low = interval;
    record->weight = (uint16_t)(1 + ((random >> 32) * (2U * interval - 1) >> 32));
    uint16_t rehearsals =
        record_op(record) >= CATALOG_COUNT && record->weight > REHEARSALS ? REHEARSALS : 0;
    record->quick_low += rehearsals * ONE_REHEARSAL;
    record->countdown = record->weight - 1 - rehearsals;
    record->flags |= RECORD_ESTIMATED;
}

/* One such sample says little about how often this happens, so it must count once. */
static bool is_surprising(uint64_t ticks, uint32_t weight, uint64_t total_ticks)
{
    return ticks * weight > total_ticks / 16;
}

uint32_t sampled_timing_take(struct lane *lane, struct profile_record *record,
                             struct profile_record *result, uint64_t ticks, bool is_rationed)
{
    bool contended = result != record && result->outcome & OUTCOME_CONTENDED;
    if (record->countdown || contended)
        return 1; /* timed out of turn */
    uint32_t weight = record->weight;
    if (weight && record->quick_low >= ONE_REHEARSAL) {
        record->quick_low -= ONE_REHEARSAL;
        return 0;
    }
    if (!weight && !is_rationed && !record_is_due_for_review(record))
        return 1;
    uint64_t random = next_random(lane);
    if (weight > 1 && is_surprising(ticks, weight, record->total_ticks)) {
        set_interval(record, 1, random);
        return 1;
    }
    bool review = !weight || random % REVIEW_ONE_IN == 0;
    uint16_t interval = is_rationed ? rationed_interval(record)
                        : review    ? choose_interval(lane, record)
                                    : record->quick_low;
    set_interval(record, interval, random);
    if (weight > 1)
        result->flags |= RECORD_ESTIMATED;
    return weight ? weight : 1;
}

void sampled_timing_note_block(struct lane *lane, struct profile_frame *frame, uint64_t ticks)
{
    uint64_t start = frame->start_ticks;
    for (uint32_t i = 0; i < lane->hold_count; i++) {
        struct profile_hold *hold = &lane->holds[i];
        const struct profile_record *record = lane_at(lane, hold->record);
        if (hold->weight && is_surprising(ticks, MOST_INTERVAL, record->amount)) {
            hold->weight = 1;
            hold->start_ticks = hold->start_ticks ?: start;
        }
    }
    /* A detached frame is on no stack, and has an empty one below it. */
    while (--frame != lane->frames && frame->record) {
        struct profile_record *record = lane_at(lane, frame->record);
        if (is_surprising(ticks, record->weight, record->total_ticks))
            set_interval(record, 1, 0);
        if (frame->start_ticks) {
            start = frame->start_ticks;
        } else if (!record->weight) {
            frame->child_ticks = 0;
            frame->start_ticks = start;
        }
    }
}
