#include "preload/annotate/frame.h"

#include "preload/annotate/frame_parts.h"
#include "preload/annotate/misuse.h"
#include "preload/annotate/range.h"
#include "preload/annotate/sample_log.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"

void frame_open(struct annotator *self, struct range *range, const struct name *name,
                struct origin origin)
{
    struct annotator_set *set = self->set;
    struct annotator *none = NULL;
    if (!name || !range_enabled() || gate_paused()) {
        range_start(range, name, origin, true);
        return;
    }
    /* Whoever finds no leader becomes it. Pairs with the last release in frame_publish(), so the
     * previous leader's frame is over before this one is announced. */
    bool leads = __atomic_compare_exchange_n(&set->leader, &none, self, false, __ATOMIC_ACQUIRE,
                                             __ATOMIC_RELAXED);
    uint64_t number = __atomic_add_fetch(&set->frame_count, 1, __ATOMIC_RELAXED);
    frame_parts_begin(&self->baseline, leads);
    range_start(range, name, origin, true);
    self->running.number = self->open_frame = number;
    self->running.start_ticks = range->token.start_ticks ?: clock_now();
    if (leads)
        __atomic_store_n(&set->open_frame, number, __ATOMIC_RELAXED);
}

static void frame_publish(struct annotator *self)
{
    struct annotator_set *set = self->set;
    uint64_t count = self->finished_count + 1;
    /* Pairs with the fence in last_span(), for a reader that is still copying this slot. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    self->finished[count % 2] = self->running;
    /* These four pair with the acquires in last_span(), still_readable() and frame_open(). */
    __atomic_store_n(&self->finished_count, count, __ATOMIC_RELEASE);
    __atomic_store_n(&self->own_frames, true, __ATOMIC_RELAXED);
    if (__atomic_load_n(&set->leader, __ATOMIC_RELAXED) != self)
        return;
    __atomic_store_n(&set->last_frame, self->running.number, __ATOMIC_RELAXED);
    __atomic_store_n(&set->last_leader, self, __ATOMIC_RELEASE);
    __atomic_store_n(&set->open_frame, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&set->leader, NULL, __ATOMIC_RELEASE);
}

void frame_close(struct annotator *self, uintptr_t position)
{
    struct frame_span *span = &self->running;
    if (!self->open_frame) {
        range_pop(&self->frames, position);
        return;
    }
    while (self->samples.top && self->samples.top->frame == self->open_frame) {
        misuse_note("sample", self->samples.top->name, "still open when its frame ended");
        sample_log_close(self, position);
    }
    uint64_t end_ticks = range_pop(&self->frames, position) ?: clock_now();
    span->end_ticks = end_ticks > span->start_ticks ? end_ticks : span->start_ticks;
    uint64_t ticks = span->end_ticks - span->start_ticks;
    uint64_t overhead = frame_parts_own_calls(&self->baseline) * mapping_store.header->probe_ticks;
    span->overhead_ticks = overhead < ticks ? overhead : ticks;
    self->open_frame = 0;
    frame_publish(self);
    frame_parts_keep_if_slow(&self->baseline, span);
}

/* The last finished frame of `thread`, which may be NULL. */
static struct frame_span last_span(struct annotator_set *set, const struct annotator *thread)
{
    const struct annotator *owner = thread && __atomic_load_n(&thread->own_frames, __ATOMIC_RELAXED)
                                        ? thread
                                        : __atomic_load_n(&set->last_leader, __ATOMIC_ACQUIRE);
    /* The owner fills the other slot and then raises the count (the release in frame_publish()). A
     * copy is whole if the count is the same after it; the fence keeps the copy before that look.
     */
    while (owner) {
        uint64_t count = __atomic_load_n(&owner->finished_count, __ATOMIC_ACQUIRE);
        struct frame_span span = owner->finished[count % 2];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (__atomic_load_n(&owner->finished_count, __ATOMIC_RELAXED) == count)
            return span;
    }
    return (struct frame_span){0};
}

size_t frame_read(struct annotator_set *set, size_t thread, cprof_frame *frame,
                  cprof_sample *samples, size_t capacity)
{
    if (!samples && capacity) {
        misuse_note("cprof_frame_samples", NULL, "the array is null");
        return 0;
    }
    struct annotator *annotator = annotator_set_at(set, thread);
    struct frame_span span = last_span(set, annotator);
    size_t count = 0;
    while (annotator && span.number) {
        if (sample_log_copy(annotator, &span, samples, capacity, &count))
            break;
        /* The thread had no samples in that frame, unless a later one has taken their place. */
        uint64_t tried = span.number;
        if ((span = last_span(set, annotator)).number == tried)
            break;
    }
    if (frame)
        *frame = (cprof_frame){span.number, clock_to_ns(span.end_ticks - span.start_ticks),
                               clock_to_ns(span.overhead_ticks), count};
    return count < capacity ? count : capacity;
}
