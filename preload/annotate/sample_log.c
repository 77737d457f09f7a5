#include "preload/annotate/sample_log.h"

#include "preload/profile/clock.h"

struct sample_log *sample_log_turn(struct annotator *self, uint64_t frame)
{
    struct sample_log *log = &self->logs[self->log == self->logs];
    __atomic_store_n(&log->frame, 0, __ATOMIC_RELAXED);
    /* Both pair with sample_log_copy(): a reader sees this frame's samples under no other number.
     */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    __atomic_store_n(&log->count, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&log->frame, frame, __ATOMIC_RELEASE);
    if (!self->open_frame)
        __atomic_store_n(&self->own_frames, false, __ATOMIC_RELAXED);
    return self->log = log;
}

/* The time since the frame began, at most its duration. */
static uint64_t offset_ns(const struct frame_span *frame, uint64_t ticks)
{
    if (!ticks || ticks > frame->end_ticks)
        ticks = frame->end_ticks;
    return ticks > frame->start_ticks ? clock_to_ns(ticks - frame->start_ticks) : 0;
}

bool sample_log_copy(struct annotator *thread, const struct frame_span *frame,
                     cprof_sample *samples, size_t capacity, size_t *count)
{
    *count = 0;
    struct sample_log *log = thread->logs;
    /* These acquires pair with the releases in sample_log_turn() and sample_log_add(). */
    while (__atomic_load_n(&log->frame, __ATOMIC_ACQUIRE) != frame->number)
        if (++log == thread->logs + 2)
            return false;
    uint32_t logged_count = __atomic_load_n(&log->count, __ATOMIC_ACQUIRE);
    for (uint32_t i = 0; i < logged_count && i < capacity; i++) {
        const struct logged_sample *logged = segments_at(&log->samples, i, sizeof *logged);
        uint64_t start = offset_ns(frame, logged->start_ticks);
        uint64_t end = offset_ns(frame, __atomic_load_n(&logged->end_ticks, __ATOMIC_RELAXED));
        samples[i] =
            (cprof_sample){logged->name, logged->depth, start, end > start ? end - start : 0};
    }
    /* The thread clears the number before it reuses a log, so if the number still stands after the
     * copy, the copy is whole. Pairs with the fence in sample_log_turn(). */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (__atomic_load_n(&log->frame, __ATOMIC_RELAXED) != frame->number)
        return false;
    *count = logged_count;
    return true;
}
