/* A lane's records: finding them, making them and adding durations to them. The lane must be held.
 */
#ifndef CPROF_PRELOAD_CORE_RECORD_H
#define CPROF_PRELOAD_CORE_RECORD_H

#include "common/histogram.h"
#include "preload/core/lane.h"
#include "preload/core/probe.h"
#include "preload/sys/hash.h"

INLINE uint64_t record_place(profile_ref context, uint32_t op)
{
    return (uint64_t)op << 32 | context;
}

static inline uint32_t record_op(const struct profile_record *record)
{
    return (uint32_t)(record->key_place >> 32);
}

/* The context is the last part to be loaded, so it stays out of the multiplication. */
INLINE uint32_t record_hash(uint64_t site, uint64_t place, uint64_t subject)
{
    uint64_t mixed = (site + (place >> 32 << 20) + subject * 9) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(mixed >> 40) + (uint32_t)place;
}

/* A hasty search gives up after one slot, and so needs fewer registers. */
INLINE profile_ref record_search(const struct lane *lane, uint64_t site, uint64_t place,
                                 uint64_t subject, bool hasty)
{
    for (uint32_t slot = record_hash(site, place, subject);; slot++) {
        profile_ref ref = lane->index[slot & lane->index_mask];
        const struct profile_record *record = lane_trusted(lane, ref);
        /* An empty slot leads to the header, whose magic is no site. */
        if (LIKELY(record->key_site == site && record->key_place == place &&
                   record->key_object == subject)) {
            if (!ref)
                __builtin_unreachable();
            return ref;
        }
        if (hasty || !ref)
            return 0;
    }
}

INLINE profile_ref record_find(const struct lane *lane, uint64_t site, uint64_t place,
                               uint64_t subject)
{
    return record_search(lane, site, place, subject, false);
}

/* With thousands of sites the histogram is a cache miss, which can pass while the clock is read.
 * The shortest calls take about as long as that read, and so share one line. */
INLINE void record_prefetch_histogram(const struct lane *lane, const struct profile_record *record)
{
    enum { SHORT_CALL_BUCKET = 32 };
    /* A prefetch of any address is harmless. */
    const struct profile_histogram *histogram = lane_trusted(lane, record->first_histogram);
    __builtin_prefetch(&histogram->counts[SHORT_CALL_BUCKET]);
    __builtin_prefetch(record->inline_buckets);
}

/* While a record has a quick range, its last inline bucket is one of the first histogram's. */
enum { RECORD_WAITING = RECORD_INLINE_DURATIONS - 1 };

/* Now and then a call leaves the inline path, so that sampling can look at its record. */
INLINE bool record_is_due_for_review(const struct profile_record *record)
{
    return record->calls % 1024 == 0;
}

/* Adds a duration that is no new extreme and falls in the first histogram, or returns false.
 *
 * The duration waits in an inline bucket, and the one before it moves to the histogram. A store
 * whose address depends on the clock that was just read would stall what follows, at a cost above
 * that of all the rest of a probe. */
INLINE bool record_add_quickly(const struct lane *lane, struct profile_record *record,
                               uint64_t ticks)
{
    if (UNLIKELY(ticks - record->quick_low >= record->quick_count) ||
        UNLIKELY(record_is_due_for_review(record)))
        return false;
    struct profile_histogram *histogram = lane_at(lane, SHARED(record->first_histogram));
    uint32_t *count =
        &histogram->counts[(record->inline_buckets[RECORD_WAITING] - 1U) % HISTOGRAM_FIRST_BUCKETS];
    uint32_t before = *count;
    if (UNLIKELY(before > INT32_MAX))
        return false;
    record->inline_buckets[RECORD_WAITING] = (uint16_t)(histogram_bucket(ticks) + 1);
    SIGNAL_FENCE();
    *count = before + 1;
    record->total_ticks += ticks;
    return true;
}

/* Whether only heavy files and locks still get records of their own. */
static inline bool record_subjects_are_spent(const struct lane *lane)
{
    return lane->records_with_subject >= 16384;
}

static inline uint32_t record_subject_hash(uint64_t subject)
{
    return (uint32_t)hash_word(0, subject);
}

/* The record for a call made under `context`: its own, or a coarser one when a budget is spent.
 * 0 when there is no room for any. */
profile_ref record_for(struct lane *lane, profile_ref context, const struct probe_call *call);

/* The variant of a record, or NULL when there is no room. */
struct profile_record *record_variant(struct lane *lane, struct profile_record *record,
                                      uint32_t outcome, profile_ref stack);

/* The record or variant that takes the result of a frame that is closing. Captures the stack if one
 * is wanted. `end_ticks` is 0 for an untimed call. */
struct profile_record *record_for_result(struct lane *lane, struct profile_frame *frame,
                                         uint32_t outcome, uint64_t end_ticks);

/* That, and then the next, for a timed call that succeeded. */
struct profile_record *record_add_success(struct lane *lane, struct profile_frame *frame,
                                          uint64_t end_ticks);

/* Adds the duration of a frame that is closing to `result`, its record or a variant of that, and
 * to the enclosing frame, the slowest calls and the timeline. */
void record_add_frame(struct lane *lane, struct profile_frame *frame, struct profile_record *result,
                      uint64_t ticks);

/* Gives a lane an empty index. False when memory is out. */
bool record_index_reset(struct lane *lane);

/* Drops from the index the records whose module has gone. */
void record_index_prune(struct lane *lane);

#endif
