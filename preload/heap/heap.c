#include "preload/heap/heap.h"

#include <string.h>

#include "preload/heap/block_counts.h"
#include "preload/heap/effort.h"
#include "preload/heap/owners.h"
#include "preload/heap/resident.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/run_settings.h"
#include "preload/python/interpreter.h"
#include "preload/record/fast.h"
#include "preload/record/lanes.h"
#include "preload/sys/environment.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/bare_child.h"

#define NO_MEMORY "no memory to follow them in"
#define NO_ROOM "no room for their lines; raise CPROF_MAX_SIZE"

static bool has_table;

void heap_start(void)
{
    has_table = blocks_start() && (run_settings.heap != HEAP_SAMPLED || sampling_start());
    if (!has_table) {
        gap_note(GAP_UNTRACED_CALLS, "heap blocks", NO_MEMORY);
        return;
    }
    block_counts_start(run_settings.heap);
    resident_start();
}

/* The blocks that it inherits stay its parent's. */
void heap_forked(void)
{
    if (!has_table)
        return;
    blocks_forget_all();
    mappings_forget_all();
    sampling_forked();
    block_counts_start(run_settings.heap);
    resident_start();
}

void heap_finish(void)
{
    if (block_counts_heap)
        resident_read();
}

INLINE bool is_following(void)
{
    return LIKELY(gate.ready && block_counts_heap) &&
           !(UNLIKELY(gate_detours & DETOUR_BARE) && bare_is_caller());
}

INLINE bool takes_new_blocks(void)
{
    return is_following() && LIKELY(!lane_locals.guard && !gate_paused());
}

static NOINLINE struct lane *acquire_slowly(struct lane *lane, uintptr_t position)
{
    if (!lane && (lane_locals.guard || !(lane = lane_acquire(position))))
        return NULL;
    /* A vfork child's entry is of another process than the heap that it uses. */
    if (lane->borrowed || !block_counts_join(lane)) {
        lane_release(lane);
        return NULL;
    }
    if (lane->heap->thread != mapping_ref(lane->thread))
        owners_forget(lane);
    return lane;
}

/* A held lane that has joined, or NULL. */
INLINE struct lane *acquire(uintptr_t position)
{
    struct lane *lane = fast_acquire(position);
    if (LIKELY(lane && lane->heap && lane->heap->thread == mapping_ref(lane->thread)))
        return lane;
    return acquire_slowly(lane, position);
}

INLINE profile_ref record_of_call(const struct lane *lane, uint32_t op)
{
    profile_ref ref = lane->top != lane->frames ? SHARED(lane->top->record) : 0;
    return ref && record_op(lane_at(lane, ref)) == op ? ref & ~1U : 0;
}

INLINE void count_out(struct heap_lane *self, uintptr_t address, struct block block)
{
    bool is_temporary = sampling_locals.latest == address;
    sampling_locals.latest = 0;
    if (!block.owner)
        return;
    if (sampling_filter)
        sampling_count(address, -1);
    block_counts_remove(self, block.owner, sampling_weight(block.size), is_temporary);
}

static NOINLINE bool list_slowly(struct heap_lane *self, uintptr_t address, struct block block)
{
    struct block stale;
    bool is_listed = blocks_add(&self->hints, address, block, &stale);
    sampling_locals.latest = 0;
    if (UNLIKELY(stale.owner))
        count_out(self, address, stale);
    if (UNLIKELY(!is_listed))
        block_counts_miss(NO_MEMORY);
    return is_listed;
}

INLINE void count_in(struct heap_lane *self, uintptr_t address, struct block block, uint64_t ticks)
{
    if (UNLIKELY(!blocks_add_quickly(address, block)) && !list_slowly(self, address, block))
        return;
    if (sampling_filter)
        sampling_count(address, 1);
    block_counts_add(self, block.owner, block.size, sampling_weight(block.size), ticks);
    sampling_locals.latest = address;
}

void heap_allocated(uint32_t op, uintptr_t address, uint64_t size)
{
    if (!is_following() || (sampling_filter && !sampling_picks(size)) || !takes_new_blocks())
        return;
    blocks_prefetch(address);
    struct lane *lane = acquire(ARCH_CALL_POSITION());
    if (UNLIKELY(!lane)) {
        block_counts_miss("their thread had no recorder, as in a vfork child");
        return;
    }
    struct effort effort = effort_begin(lane);
    profile_ref record = record_of_call(lane, op), owner = owners_find(lane, record, op);
    uint64_t ticks = effort_moment(effort, record);
    if (LIKELY(owner))
        count_in(lane->heap, address, (struct block){size, owner}, ticks);
    else
        block_counts_miss(NO_ROOM);
    resident_review(ticks);
    effort_end(effort);
    lane_release(lane);
}

void heap_freeing(uintptr_t address)
{
    if (!address || !is_following())
        return;
    struct lane *lane = acquire(ARCH_CALL_POSITION());
    if (UNLIKELY(!lane)) {
        count_out(NULL, address, blocks_take(NULL, address));
        return;
    }
    struct effort effort = effort_begin(lane);
    count_out(lane->heap, address, blocks_take(&lane->heap->hints, address));
    effort_end(effort);
    lane_release(lane);
}

struct block heap_withdraw(uintptr_t address)
{
    return address && is_following() ? blocks_take(NULL, address) : (struct block){0};
}

void heap_settle(uintptr_t address, struct block block, bool is_freed)
{
    if (!block.owner || !is_following() ||
        (!is_freed && blocks_add(NULL, address, block, &(struct block){0})))
        return;
    struct lane *lane = acquire(ARCH_CALL_POSITION());
    count_out(lane ? lane->heap : NULL, address, block);
    if (lane)
        lane_release(lane);
}

static long list_range(const struct mapping_range *range)
{
    return mappings_add(range);
}

/* Python maps the arenas from which it hands out objects itself. */
static void note_python_pools(void *unused)
{
    (void)unused;
    const char *allocator = settings_variable(environment_current(), "PYTHONMALLOC");
    if (!allocator || strncmp(allocator, "malloc", sizeof "malloc" - 1) != 0)
        gap_note(GAP_FOLDED_DETAIL, "Python's small objects",
                 "those up to 512 bytes show only as the arenas that hold them; set "
                 "PYTHONMALLOC=malloc to see each");
}

void heap_mapped(uint32_t op, uintptr_t start, uintptr_t end)
{
    struct lane *lane = takes_new_blocks() ? acquire(ARCH_CALL_POSITION()) : NULL;
    if (!lane)
        return;
    struct effort effort = effort_begin(lane);
    profile_ref record = record_of_call(lane, op);
    uint64_t ticks = effort_moment(effort, record);
    static bool has_noted_pools;
    if (python_running && !__atomic_exchange_n(&has_noted_pools, true, __ATOMIC_RELAXED))
        ON_SIDE_STACK(note_python_pools, NULL);
    struct mapping_range range = {start, end, owners_find(lane, record, op), .is_block = true};
    if (range.owner && ON_SIDE_STACK(list_range, &range))
        block_counts_add(lane->heap, range.owner, end - start, (struct heap_weight){1, end - start},
                         ticks);
    else
        block_counts_miss(range.owner ? NO_MEMORY : NO_ROOM);
    resident_review(ticks);
    effort_end(effort);
    lane_release(lane);
}

void heap_unmapping(uintptr_t start, uintptr_t end)
{
    if (!is_following() || mappings_are_empty())
        return;
    struct lane *lane = acquire(ARCH_CALL_POSITION());
    ON_SIDE_STACK(mappings_release, lane ? lane->heap : NULL, start, end);
    if (lane)
        lane_release(lane);
}

struct mapping_range heap_withdraw_range(uintptr_t start, uintptr_t end)
{
    struct mapping_range range = {0};
    if (is_following() && !mappings_are_empty())
        ON_SIDE_STACK(mappings_take, start, end, &range);
    return range;
}

void heap_settle_range(struct mapping_range range, bool is_freed)
{
    if (!range.owner || (!is_freed && ON_SIDE_STACK(list_range, &range)))
        return;
    struct lane *lane = acquire(ARCH_CALL_POSITION());
    block_counts_remove(lane ? lane->heap : NULL, range.owner,
                        (struct heap_weight){range.is_block, range.end - range.start}, false);
    if (lane)
        lane_release(lane);
}
