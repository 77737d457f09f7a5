#include "preload/record/succession.h"

#include "preload/record/duration.h"

static bool claim(struct profile_thread *thread, uint32_t tenancy)
{
    return __atomic_exchange_n(&thread->tenancy, tenancy, __ATOMIC_RELAXED) != tenancy;
}

/* Threads that start in the same order are likely to have the same job. */
static struct profile_thread *find(const struct profile_process *process, int tid, uint32_t index,
                                   bool interrupts, bool needs_index)
{
    /* Pairs with the release in store_push(). */
    for (profile_ref ref = __atomic_load_n(&process->threads, __ATOMIC_ACQUIRE); ref;) {
        struct profile_thread *thread = mapping_at(ref);
        if (!(thread->flags & THREAD_INTERRUPTS) == !interrupts &&
            (thread->tid == process->pid) == (tid == process->pid) &&
            (!needs_index || thread->index == index) && claim(thread, process->merged))
            return thread;
        ref = mapping_next(ref, &thread->next);
    }
    return NULL;
}

/* NULL unless the array lies in the mapping. */
static void *take_spare(profile_ref *spare, uint32_t capacity, size_t item_size)
{
    profile_ref ref = SHARED(*spare);
    *spare = 0;
    return ref && capacity && mapping_holds(ref, (uint64_t)capacity * item_size)
               ? store_at(&mapping_store, ref)
               : NULL;
}

struct profile_thread *succession_claim(struct lane *lane, struct profile_process *process, int tid,
                                        uint32_t index, bool interrupts)
{
    struct profile_thread *thread =
        find(process, tid, index, interrupts, true) ?: find(process, tid, index, interrupts, false);
    if (!thread)
        return NULL;
    uint32_t capacity = SHARED(thread->frame_capacity);
    struct profile_frame *frames = take_spare(&thread->spare_frames, capacity, sizeof *frames);
    if (frames) {
        lane->top = lane->frames = frames;
        lane->frame_capacity = capacity;
    }
    capacity = SHARED(thread->hold_capacity);
    struct profile_hold *holds = take_spare(&thread->spare_holds, capacity, sizeof *holds);
    if (holds) {
        lane->holds = holds;
        lane->hold_capacity = capacity;
    }
    return thread;
}

void succession_end_open_calls(struct lane *lane)
{
    uint64_t end_ticks = lane->thread->end_ticks;
    while (lane->top + 1 < lane->frames + lane->frame_capacity && lane->top[1].record)
        lane->top++;
    for (; lane->top > lane->frames; lane->top--) {
        struct profile_frame *frame = lane->top;
        if (frame->start_ticks)
            duration_add(lane, frame, lane_at(lane, frame->record), end_ticks - frame->start_ticks);
        frame->record = 0;
    }
}

void succession_leave(struct lane *lane)
{
    lane->thread = NULL;
    lane->top = lane->frames = NULL;
    lane->holds = NULL;
    lane->frame_capacity = lane->hold_capacity = lane->hold_count = 0;
    lane->busy = 0;
}
