#include "preload/heap/block_counts.h"

#include "preload/profile/gap.h"
#include "preload/profile/intern.h"
#include "preload/profile/process.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"

/* All lanes together hold back at most this fraction of the peak. */
enum { UNFLUSHED_DIVISOR = 256, RISE_DIVISOR = 16 };

struct profile_heap *block_counts_heap;
static uint32_t lane_count;
static struct {
    _Alignas(64) int64_t bytes;
} live;

INLINE void catch_up(struct profile_heap_owner *owner, uint64_t mark)
{
    if (owner->seen_mark == mark)
        return;
    owner->bytes_at_mark = owner->bytes - owner->freed_bytes;
    SIGNAL_FENCE();
    owner->seen_mark = mark;
    SIGNAL_FENCE();
}

static struct profile_heap_owner *owner_at(profile_ref ref)
{
    return ref ? mapping_at(ref) : NULL;
}

static struct profile_heap_owner *next_owner(const struct profile_heap_owner *owner)
{
    return owner == (void *)mapping_decoy
               ? NULL
               : owner_at(mapping_next(mapping_ref(owner), &owner->next));
}

/* Goes on with the heap of the process whose entry this one has taken over. What that one held went
 * with it, so the peak is the highest of any of them. */
static void inherit(struct profile_heap *heap)
{
    struct profile_heap_owner *first = owner_at(SHARED(heap->owners));
    uint64_t held = 0;
    for (const struct profile_heap_owner *owner = first; owner; owner = next_owner(owner))
        held += owner->bytes - owner->freed_bytes - owner->returned.bytes;
    if (held > heap->peak_mark)
        heap->peak_mark = held;
    for (struct profile_heap_owner *owner = first; owner; owner = next_owner(owner)) {
        catch_up(owner, heap->peak_mark);
        owner->freed_bytes = owner->bytes - owner->returned.bytes;
        owner->freed_blocks = owner->blocks - owner->returned.blocks;
        owner->rises = owner->high_bytes = owner->next_review = 0;
    }
    block_counts_heap = heap;
}

void block_counts_start(enum heap_mode mode)
{
    live.bytes = lane_count = 0;
    block_counts_heap = NULL;
    profile_ref process = mapping_ref(process_self);
    profile_ref *kept = process_self->seat ? intern_heirloom(&process, sizeof process, true) : NULL;
    if (kept && *kept) {
        inherit(mapping_at(SHARED(*kept)));
        return;
    }
    struct profile_section *section = intern_section(PROFILE_SECTION_HEAP, sizeof(uint64_t));
    profile_ref ref = section && process_is_listed(process_self)
                          ? store_claim(&mapping_store, sizeof *block_counts_heap, 64, STORE_DETAIL)
                          : 0;
    if (!ref) {
        gap_note_full();
        return;
    }
    block_counts_heap = mapping_at(ref);
    *block_counts_heap = (struct profile_heap){.process = process, .mode = mode};
    store_push((profile_ref *)section->data, &block_counts_heap->next, ref);
    if (kept)
        *kept = ref;
}

struct heap_lane *block_counts_join(struct lane *lane)
{
    if (!lane->heap && (lane->heap = arena_claim((sizeof *lane->heap + 63) & ~(size_t)63)))
        __atomic_fetch_add(&lane_count, 1, __ATOMIC_RELAXED);
    return lane->heap;
}

uint64_t block_counts_live_bytes(void)
{
    int64_t bytes = __atomic_load_n(&live.bytes, __ATOMIC_RELAXED);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

static NOINLINE void flush(struct heap_lane *self)
{
    int64_t bytes = __atomic_add_fetch(&live.bytes, self->unflushed_bytes, __ATOMIC_RELAXED);
    uint64_t mark = SHARED(block_counts_heap->peak_mark);
    self->unflushed_bytes = 0;
    self->batch_bytes = (bytes > (int64_t)mark ? (uint64_t)bytes : mark) / UNFLUSHED_DIVISOR /
                        (__atomic_load_n(&lane_count, __ATOMIC_RELAXED) ?: 1);
}

INLINE void move(struct heap_lane *self, int64_t bytes)
{
    self->unflushed_bytes += bytes;
    if (UNLIKELY((uint64_t)self->unflushed_bytes + self->batch_bytes > 2 * self->batch_bytes))
        flush(self);
}

/* Call before a block is counted out. Returns the mark. One thread finds the peak to the byte;
 * several would fight over the mark if each small step moved it. */
INLINE uint64_t review_peak(const struct heap_lane *self)
{
    int64_t bytes = __atomic_load_n(&live.bytes, __ATOMIC_RELAXED) + self->unflushed_bytes;
    uint64_t mark = SHARED(block_counts_heap->peak_mark);
    if (LIKELY(bytes <= (int64_t)mark) || (__atomic_load_n(&lane_count, __ATOMIC_RELAXED) > 1 &&
                                           (uint64_t)bytes - mark <= self->batch_bytes))
        return mark;
    while (bytes > (int64_t)mark &&
           !__atomic_compare_exchange_n(&block_counts_heap->peak_mark, &mark, (uint64_t)bytes, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return bytes > (int64_t)mark ? (uint64_t)bytes : mark;
}

static NOINLINE void note_size(struct profile_heap_owner *owner, uint64_t size)
{
    if (!owner->blocks) {
        owner->least_size = owner->most_size = size;
        return;
    }
    if (!owner->sizes && !mapping_is_nearly_full()) {
        profile_ref ref = ON_SIDE_STACK(store_claim, &mapping_store,
                                        HEAP_SIZE_BUCKETS * sizeof(uint64_t), 64, STORE_DETAIL);
        if (ref)
            ((uint64_t *)mapping_at(ref))[heap_size_bucket(owner->least_size)] = owner->blocks;
        /* Pairs with a reader's acquire: the earlier blocks are in the histogram. */
        __atomic_store_n(&owner->sizes, ref, __ATOMIC_RELEASE);
    }
    owner->least_size = size < owner->least_size ? size : owner->least_size;
    owner->most_size = size > owner->most_size ? size : owner->most_size;
}

/* The line that other threads write is read only when their frees alone could have kept the owner
 * below its next step. */
static NOINLINE void review_growth(struct profile_heap_owner *owner, uint64_t now_ticks)
{
    uint64_t returned = SHARED(owner->returned.bytes), high = owner->high_bytes;
    uint64_t bytes = owner->bytes - owner->freed_bytes - returned;
    if (bytes > high + high / RISE_DIVISOR) {
        owner->high_bytes = high = bytes;
        owner->last_rise_ticks = now_ticks;
        if (!owner->rises++)
            owner->first_ticks = now_ticks;
    }
    owner->next_review = high + high / RISE_DIVISOR + returned;
}

void block_counts_add(struct heap_lane *self, profile_ref ref, uint64_t size,
                      struct heap_weight weight, uint64_t now_ticks)
{
    struct profile_heap_owner *owner = mapping_at(ref);
    catch_up(owner, SHARED(block_counts_heap->peak_mark));
    if (UNLIKELY(size < owner->least_size || size > owner->most_size))
        note_size(owner, size);
    profile_ref sizes = SHARED(owner->sizes);
    if (sizes)
        ((uint64_t *)mapping_at(sizes))[heap_size_bucket(size)] += weight.blocks;
    owner->blocks += weight.blocks;
    owner->bytes += weight.bytes;
    if (UNLIKELY(owner->bytes - owner->freed_bytes > owner->next_review))
        review_growth(owner, now_ticks);
    move(self, (int64_t)weight.bytes);
}

/* Whoever moves seen_mark has read the bytes before anyone added to them under the new mark. */
static void give_back(struct profile_heap_returns *returns, struct heap_weight weight,
                      uint64_t mark)
{
    uint64_t seen = SHARED(returns->seen_mark);
    if (seen < mark) {
        /* The acquire keeps the read ahead of the exchange. */
        uint64_t bytes = __atomic_load_n(&returns->bytes, __ATOMIC_ACQUIRE);
        if (__atomic_compare_exchange_n(&returns->seen_mark, &seen, mark, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            __atomic_store_n(&returns->bytes_at_mark, bytes, __ATOMIC_RELAXED);
    }
    __atomic_fetch_add(&returns->blocks, weight.blocks, __ATOMIC_RELAXED);
    __atomic_fetch_add(&returns->bytes, weight.bytes, __ATOMIC_RELAXED);
}

static NOINLINE void remove_without_lane(struct profile_heap_owner *owner,
                                         struct heap_weight weight)
{
    static struct heap_lane nobody;
    give_back(&owner->returned, weight, review_peak(&nobody));
    __atomic_fetch_sub(&live.bytes, (int64_t)weight.bytes, __ATOMIC_RELAXED);
}

void block_counts_remove(struct heap_lane *self, profile_ref ref, struct heap_weight weight,
                         bool is_temporary)
{
    struct profile_heap_owner *owner = mapping_at(ref);
    if (UNLIKELY(!self)) {
        remove_without_lane(owner, weight);
        return;
    }
    uint64_t mark = review_peak(self);
    if (owner->thread == self->thread) {
        catch_up(owner, mark);
        owner->freed_blocks += weight.blocks;
        owner->freed_bytes += weight.bytes;
        owner->temporary += is_temporary ? weight.blocks : 0;
    } else {
        give_back(&owner->returned, weight, mark);
    }
    move(self, -(int64_t)weight.bytes);
}

void block_counts_miss(const char *cause)
{
    if (!__atomic_fetch_add(&block_counts_heap->missed_blocks, 1, __ATOMIC_RELAXED))
        ON_SIDE_STACK(gap_note, GAP_UNTRACED_CALLS, "heap blocks", cause);
}
