/* Timing one call in W gives a total whose relative variance is about W * S2 / S1^2, where S1 and
 * S2 are the sums of the durations and of their squares. Each site gets the largest W that keeps
 * this small, so a heavy tail keeps a site fully timed for as long as it matters. Intervals are
 * random, so no period in the workload can line up with them. */
#include "preload/core/sampling.h"

#include "preload/core/clock.h"
#include "preload/core/record.h"

enum {
    MOST_INTERVAL = 64,
    INVERSE_VARIANCE = 2500, /* a standard error of 2% */
    SHORT_NS = 1000,
    REVIEW_ONE_IN = 256,
    PARKED_REVIEW_ONE_IN = 4,
    /* Interrupts lengthen a few calls at every site; a tail this thin cannot move the total. */
    IGNORED_TAIL_SHARE = 32,
};

static uint64_t next_random(struct lane *lane)
{
    lane->random ^= lane->random << 13;
    lane->random ^= lane->random >> 7;
    lane->random ^= lane->random << 17;
    return lane->random;
}

static const struct profile_histogram *
block_below(const struct lane *lane, const struct profile_record *record, unsigned bucket)
{
    const struct profile_histogram *best = NULL;
    for (profile_ref ref = record->histograms; ref;) {
        const struct profile_histogram *block = lane_at(lane, ref);
        if (block->first_bucket < bucket && (!best || block->first_bucket > best->first_bucket))
            best = block;
        ref = block->next;
    }
    return best;
}

static unsigned __int128 sum_of_squares(const struct lane *lane,
                                        const struct profile_record *record)
{
    unsigned __int128 squares = 0;
    uint64_t tail_ticks = 0;
    for (const struct profile_histogram *block = block_below(lane, record, HISTOGRAM_BUCKETS);
         block; block = block_below(lane, record, block->first_bucket))
        for (unsigned i = block->buckets; i-- > 0;) {
            if (!block->counts[i])
                continue;
            uint64_t ticks = histogram_middle(block->first_bucket + i);
            tail_ticks += ticks * block->counts[i];
            if (tail_ticks > record->total_ticks / IGNORED_TAIL_SHARE)
                squares += (unsigned __int128)ticks * ticks * block->counts[i];
        }
    return squares;
}

static uint16_t choose_interval(const struct lane *lane, const struct profile_record *record)
{
    if (record->calls < INVERSE_VARIANCE ||
        clock_to_ns(record->total_ticks / record->calls) > SHORT_NS)
        return 1;
    unsigned __int128 interval = (unsigned __int128)record->total_ticks * record->total_ticks /
                                 (sum_of_squares(lane, record) * INVERSE_VARIANCE + 1);
    return interval < 1 ? 1 : interval > MOST_INTERVAL ? MOST_INTERVAL : (uint16_t)interval;
}

bool sampling_parks(const struct lane *lane, const struct profile_record *record)
{
    return record->quick_count || (lane->random % REVIEW_ONE_IN == 0 && record->quick_low == 1 &&
                                   record->weight == 1 && record->calls > 4UL * INVERSE_VARIANCE &&
                                   record->max_ticks >= histogram_floor(HISTOGRAM_FIRST_BUCKETS));
}

uint32_t sampling_take(struct lane *lane, struct profile_record *record,
                       struct profile_record *result, uint64_t ticks)
{
    bool contended = result != record && result->outcome & OUTCOME_CONTENDED;
    if (record->countdown || contended)
        return 1; /* timed out of turn */
    /* A sampled record has no quick range, which leaves quick_low free for its mean interval. */
    uint16_t *interval = &record->quick_low;
    uint32_t weight = record->weight ? record->weight : 1;
    uint64_t random = next_random(lane);
    if (record->quick_count) {
        /* Parked: only its long calls come here, and any of them may find that it has calmed. */
        if (random % PARKED_REVIEW_ONE_IN || choose_interval(lane, record) == 1)
            return 1;
        record->quick_count = 0;
        SIGNAL_FENCE();
        *interval = choose_interval(lane, record);
    } else if (weight > 1 && ticks * weight > record->total_ticks / 16) {
        /* One sample says little about how often this happens: count it once, and look closer. */
        weight = 1;
        *interval = 1;
    } else if (random % REVIEW_ONE_IN == 0) {
        *interval = choose_interval(lane, record);
    }
    record->weight =
        *interval > 1 ? (uint16_t)(1 + ((random >> 32) * (2U * *interval - 1) >> 32)) : 1;
    record->countdown = record->weight - 1;
    if (record->countdown)
        record->flags |= RECORD_ESTIMATED;
    if (weight > 1)
        result->flags |= RECORD_ESTIMATED;
    return weight;
}
