#include "preload/record/duration.h"

#include "common/base/amounts.h"
#include "common/format/pause.h"
#include "common/format/waiting.h"
#include "preload/budget/budget.h"
#include "preload/history/history.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/profile/name_weights.h"
#include "preload/profile/op.h"
#include "preload/profile/run_settings.h"
#include "preload/record/record.h"
#include "preload/record/records/variants.h"
#include "preload/record/sampled_timing.h"
#include "preload/record/stacks.h"
#include "preload/record/timeline.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/lane.h"

/* Most records see few calls, and a full block would be four fifths of their size. */
enum { MOST_SPARSE_CALLS = 128 };

static struct profile_histogram *add_histogram(struct lane *lane, struct profile_record *record,
                                               uint16_t first_bucket, uint16_t buckets)
{
    size_t size = sizeof(struct profile_histogram) + buckets * sizeof(uint32_t);
    /* A sparse block is searched whole, and fills one cache line. */
    profile_ref ref =
        store_claim(&mapping_store, size,
                    first_bucket == HISTOGRAM_SPARSE ? size : PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref) {
        gap_note_full();
        return NULL;
    }
    struct profile_histogram *histogram = lane_at(lane, ref);
    histogram->next = record->histograms;
    histogram->first_bucket = first_bucket;
    histogram->buckets = buckets;
    /* Pairs with a reader's acquire of the list: a listed block has its range. */
    __atomic_store_n(&record->histograms, ref, __ATOMIC_RELEASE);
    if (buckets == HISTOGRAM_FIRST_BUCKETS) {
        record->quick_count = 0;
        record->first_histogram = ref;
    }
    return histogram;
}

static bool count_sparsely(struct lane *lane, struct profile_record *record, unsigned bucket)
{
    struct profile_histogram *block =
        record->histograms
            ? lane_at(lane, record->histograms)
            : add_histogram(lane, record, HISTOGRAM_SPARSE, HISTOGRAM_SPARSE_BUCKETS);
    if (!block || block->first_bucket != HISTOGRAM_SPARSE)
        return false;
    for (unsigned i = 0; i < HISTOGRAM_SPARSE_BUCKETS; i++) {
        struct histogram_entry entry = histogram_entry(block, i);
        if (!entry.count || entry.bucket == bucket) {
            block->counts[i] = bucket << HISTOGRAM_SPARSE_SHIFT | (entry.count + 1);
            return true;
        }
    }
    return false;
}

/* Where the long block starts that suits a record's shortest call. A system call is too long for
 * the one at 0. */
static unsigned long_block_start(const struct profile_record *record)
{
    enum { MARGIN_BUCKETS = 8, LAST_START = 2 * HISTOGRAM_BLOCK_BUCKETS };
    unsigned least = histogram_bucket(record->min_ticks);
    if (least < HISTOGRAM_BLOCK_BUCKETS + MARGIN_BUCKETS)
        return 0;
    return least < LAST_START + MARGIN_BUCKETS ? HISTOGRAM_BLOCK_BUCKETS : LAST_START;
}

static void count_densely(struct lane *lane, struct profile_record *record, unsigned bucket,
                          uint32_t weight)
{
    unsigned first = long_block_start(record), buckets = HISTOGRAM_FIRST_BUCKETS;
    if (bucket - first >= buckets) {
        buckets = HISTOGRAM_BLOCK_BUCKETS;
        first = bucket - bucket % HISTOGRAM_BLOCK_BUCKETS;
    }
    unsigned index = bucket & (buckets - 1);
    struct profile_histogram *histogram = NULL;
    for (profile_ref ref = record->histograms; ref && !histogram;) {
        struct profile_histogram *block = lane_at(lane, ref);
        if (block->first_bucket == first && block->buckets == buckets)
            histogram = block;
        ref = mapping_next(ref, &block->next);
    }
    /* A block with a count near overflow makes way for a new one. */
    if (!histogram || histogram->counts[index] > INT32_MAX)
        histogram = add_histogram(lane, record, (uint16_t)first, (uint16_t)buckets);
    if (histogram)
        histogram->counts[index] += weight;
    else
        record->flags |= RECORD_UNBINNED;
}

static void count_bucket(struct lane *lane, struct profile_record *record, unsigned bucket,
                         uint32_t weight)
{
    uint16_t *last = &record->inline_buckets[RECORD_INLINE_DURATIONS - 1];
    if (weight == 1 && !*last) {
        uint16_t *unused = record->inline_buckets;
        while (*unused && unused < last)
            unused++;
        *unused = (uint16_t)(bucket + 1);
    } else if (weight > 1 || record->calls > MOST_SPARSE_CALLS ||
               !count_sparsely(lane, record, bucket)) {
        count_densely(lane, record, bucket, weight);
    }
}

static bool is_apart_from_work(const struct profile_op *op)
{
    return op->flags & OP_IDLE || op_class_is_annotation(op->op_class);
}

/* A call that is shorter than this is not among the slowest, adds nothing to a name's weight, and
 * tells sampled timing nothing. One that fits the block at 0 is taken to be such. */
static uint64_t unremarkable_ticks(const struct lane *lane, const struct profile_op *op)
{
    uint64_t brief = histogram_floor(HISTOGRAM_FIRST_BUCKETS);
    if (run_settings.timing == TIMING_SAMPLED)
        return brief;
    uint64_t ticks = least_of(lane->slow_floor[is_apart_from_work(op)], UINT16_MAX);
    if (clock_to_ns(ticks) > WEIGHT_NS)
        ticks = ticks * WEIGHT_NS / clock_to_ns(ticks);
    return ticks > brief && !stacks_wanted(ticks) ? ticks : brief;
}

/* Lets duration_bin_quickly() take the durations that change nothing else: those up to the
 * longest of the present second. */
static void open_quick_range(const struct lane *lane, const struct profile_op *op,
                             struct profile_record *record, uint64_t longest_ticks)
{
    if (!record->first_histogram)
        return;
    const struct profile_histogram *block = lane_at(lane, record->first_histogram);
    unsigned first = long_block_start(record);
    if (block->first_bucket != first)
        return;
    uint64_t end = least_of(histogram_floor(first + HISTOGRAM_FIRST_BUCKETS), longest_ticks + 1);
    end = least_of(end, unremarkable_ticks(lane, op));
    if (record->min_ticks >= end || (!(record->flags & RECORD_VARIANT) && stacks_wanted(end)))
        return;
    record->quick_low = (uint16_t)record->min_ticks;
    record->quick_count = (uint16_t)(end - record->min_ticks);
}

static bool waited_for_peer(const struct lane *lane, struct profile_slow_call call)
{
    const struct profile_record *record = lane_at(lane, call.record);
    const struct profile_text *file = lane_at(lane, record->subject);
    return record->subject && clock_to_ns(call.ticks) >= WAITING_LEAST_NS &&
           (record->flags & RECORD_ON_FIFO || waiting_is_for_peer(file->bytes));
}

/* A call that was preempted only seems slow. */
static NOINLINE uint32_t preempted_us(struct lane *lane, const struct profile_op *op,
                                      struct profile_slow_call call)
{
    enum { LEAST_NS = 200000 };
    if (clock_to_ns(call.ticks) < LEAST_NS)
        return 0;
    return ON_SIDE_STACK(totals_preempted_us, &lane->totals, call.start_ticks, call.ticks,
                         !(op->flags & OP_NEVER_BLOCKS) || op->flags & OP_ACQUIRES);
}

static void note_if_slow(struct lane *lane, const struct profile_op *op,
                         struct profile_slow_call call)
{
    bool other = is_apart_from_work(op);
    if (!other && call.ticks > lane->slow_floor[0] && op->flags & OP_READS)
        other = waited_for_peer(lane, call);
    if (call.ticks <= lane->slow_floor[other])
        return;
    struct profile_slow_call *first = lane->thread->slowest + (other ? SLOW_WORK_CALLS : 0);
    struct profile_slow_call *end = lane->thread->slowest + (other ? SLOW_CALLS : SLOW_WORK_CALLS);
    struct profile_slow_call *least = first;
    for (struct profile_slow_call *entry = first; entry < end; entry++)
        if (entry->ticks < least->ticks)
            least = entry;
    lane->slow_floor[other] = least->ticks;
    if (call.ticks <= least->ticks)
        return;
    least->ticks = 0;
    SIGNAL_FENCE();
    least->start_ticks = call.start_ticks;
    least->record = call.record;
    least->variant = call.variant;
    if (!other)
        lane->thread->preempted_us[least - first] = preempted_us(lane, op, call);
    /* Pairs with a reader's acquire of the ticks: a used entry is whole. */
    __atomic_store_n(&least->ticks, call.ticks, __ATOMIC_RELEASE);
}

/* A call is timed through a pause, so that much of the pause stays in its thread's life. */
static void keep_spanned_pause(struct lane *lane, uint64_t start_ticks, uint64_t ticks)
{
    uint64_t end_ns = clock_moment_ns(start_ticks + ticks), start_ns = end_ns - clock_to_ns(ticks);
    uint64_t kept_ns = pause_spanned_ns(
        lane->process, start_ns > lane->pause_kept_ns ? start_ns : lane->pause_kept_ns, end_ns);
    lane->thread->start_paused_ns += kept_ns;
    if (kept_ns)
        lane->pause_kept_ns = end_ns;
}

void duration_add(struct lane *lane, struct profile_frame *frame, struct profile_record *result,
                  uint64_t ticks)
{
    /* Counters of different processors can be a few ticks apart. */
    if ((int64_t)ticks < 0)
        ticks = 0;
    /* So that this miss and the node's overlap. A prefetch of any address is harmless. */
    __builtin_prefetch(lane_trusted(lane, result->histograms));
    history_advance(lane, HISTORY_CALLS, frame->start_ticks + ticks);
    struct profile_record *record = lane_at(lane, frame->record);
    const struct profile_node *node = lane_at(lane, record->node);
    const struct profile_op *op = lane_at(lane, node->op);
    /* A countdown keeps these from the clock, and they only come here to have it wound up. */
    if (record->flags & RECORD_INNER) {
        record->countdown = RECORD_LONGEST_COUNTDOWN;
        if (UNLIKELY(run_settings.budget))
            budget_charge(record_op(record), op, record, record,
                          (uint32_t)least_of(record->calls, RECORD_LONGEST_COUNTDOWN));
        return;
    }
    /* Levels that share a record would share a countdown, and the innermost take every sample. */
    bool is_rationed = UNLIKELY(run_settings.budget) && budget_saving(record_op(record));
    bool sampled = (run_settings.timing == TIMING_SAMPLED || is_rationed) &&
                   sampled_timing_applies(op) && node->recursion != RECURSION_EDGE;
    uint32_t weight = sampled ? sampled_timing_take(lane, record, result, ticks, is_rationed) : 1;
    if (!weight)
        return;
    if (UNLIKELY(run_settings.budget))
        budget_charge(record_op(record), op, record, result, weight);
    if ((run_settings.timing == TIMING_SAMPLED || run_settings.budget) &&
        op->op_class == OP_CATALOG &&
        (!sampled || (result != record && result->outcome & OUTCOME_CONTENDED)))
        sampled_timing_note_block(lane, frame, ticks);

    if (ticks < result->min_ticks)
        result->min_ticks = ticks;
    if (ticks > result->max_ticks)
        result->max_ticks = ticks;
    result->total_ticks += ticks * weight;
    result->child_ticks += frame->child_ticks * weight;
    frame[-1].child_ticks += (int64_t)(ticks * weight + lane->outer_ticks);
    lane_bin_waiting(lane);
    count_bucket(lane, result, histogram_bucket(ticks), weight);
    profile_ref ref = mapping_ref(result);
    uint64_t longest_ticks = result->max_ticks;
    /* A history refines the clock as it goes. */
    if (history_is_kept(lane, HISTORY_CALLS))
        longest_ticks = history_add_call(lane, ref, frame->start_ticks, ticks);
    else
        clock_refine(frame->start_ticks + ticks);
    if (!result->weight)
        open_quick_range(lane, op, result, longest_ticks);

    note_if_slow(lane, op,
                 (struct profile_slow_call){ticks, frame->start_ticks, frame->record,
                                            result == record ? 0 : ref});
    if (lane->events)
        timeline_add(lane, ref, frame->start_ticks, timeline_duration(ticks));
    if (record->flags & RECORD_FOLDED && clock_to_ns(ticks) >= WEIGHT_NS)
        name_weights_add(lane->folded_hash, clock_to_ns(ticks) / WEIGHT_NS);
    if (UNLIKELY(lane->process->pause_start_ns) && !op_class_is_annotation(op->op_class))
        keep_spanned_pause(lane, frame->start_ticks, ticks);
}

uint64_t duration_take_asked(struct lane *lane, const struct profile_frame *frame)
{
    struct profile_record *record = lane_at(lane, frame->record);
    struct lane_asked *asked = duration_asked(lane, frame);
    if (asked->record != record || asked->bytes > record->amount)
        return 0;
    asked->record = NULL;
    record->amount -= asked->bytes;
    return asked->bytes;
}

struct profile_record *duration_choose_record(struct lane *lane, struct profile_frame *frame,
                                              uint32_t outcome, uint64_t end_ticks)
{
    history_advance(lane, HISTORY_CALLS, end_ticks);
    struct profile_record *record = lane_at(lane, frame->record);
    profile_ref stack = 0;
    if (stacks_wanted(end_ticks ? end_ticks - frame->start_ticks : 0)) {
        stack = stacks_capture(lane, frame->record);
        /* Unwinding is no part of an enclosing call's self time. A detour sees to that itself. */
        if (frame - 1 > lane->frames && end_ticks && !gate_detours)
            frame[-1].child_ticks += (int64_t)(clock_now() - end_ticks);
    }
    if (LIKELY(!outcome && !stack))
        return record;
    struct profile_record *variant = record_variant(lane, record, outcome, stack);
    if (!variant && outcome & ~(uint32_t)OUTCOME_CONTENDED)
        op_spill(record_op(record), 0, 1, 0);
    if (!variant || variant == record)
        return record;
    variant->calls++;
    if (stack)
        variant->amount += duration_take_asked(lane, frame);
    return variant;
}

struct profile_record *duration_add_success(struct lane *lane, struct profile_frame *frame,
                                            uint64_t end_ticks)
{
    struct profile_record *result = duration_choose_record(lane, frame, 0, end_ticks);
    uint64_t start = frame->start_ticks;
    if (!duration_add_inline(lane, frame, result, start, end_ticks - start))
        duration_add(lane, frame, result, end_ticks - start);
    return result;
}
