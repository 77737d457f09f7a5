/* Each thread has two logs, and fills one while the program reads the other. */
#include "preload/annotate/sample.h"

#include "preload/annotate/lookup.h"
#include "preload/annotate/range.h"
#include "preload/core/clock.h"

static NOINLINE struct sample_log *log_turn(struct annotator *self, uint64_t frame)
{
    struct sample_log *log = &self->logs[self->log == self->logs];
    __atomic_store_n(&log->frame, 0, __ATOMIC_RELAXED);
    /* Both pair with sample_copy(): a reader sees this frame's samples under no other number. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    __atomic_store_n(&log->count, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&log->frame, frame, __ATOMIC_RELEASE);
    if (!self->open_frame)
        __atomic_store_n(&self->own_frames, false, __ATOMIC_RELAXED);
    return self->log = log;
}

INLINE void log_sample(struct annotator *self, struct range *range, uint64_t frame)
{
    struct sample_log *log = LIKELY(self->log->frame == frame) ? self->log : log_turn(self, frame);
    uint32_t count = log->count;
    struct logged_sample *logged = segments_at(&log->samples, count, sizeof *logged);
    if (UNLIKELY(!logged || count == UINT32_MAX))
        return;
    const struct range *parent = range->below;
    while (UNLIKELY(parent && !parent->name))
        parent = parent->below;
    logged->name = range->name->text;
    logged->start_ticks = LIKELY(range->token.start_ticks) ? range->token.start_ticks : clock_now();
    logged->end_ticks = 0;
    logged->depth = parent && parent->frame == frame ? parent->logged->depth + 1 : 0;
    range->logged = logged;
    range->frame = frame;
    /* Pairs with the acquire in sample_copy(). */
    __atomic_store_n(&log->count, count + 1, __ATOMIC_RELEASE);
}

void sample_begin(struct cprof_site_ *site, const char *text)
{
    struct annotator *self = annotator_self();
    struct range *range = LIKELY(self) ? range_reserve(&self->samples) : NULL;
    if (UNLIKELY(!range))
        return;
    const struct name *name = lookup_site(site, NAME_SAMPLE, text);
    uint64_t frame =
        self->open_frame ?: __atomic_load_n(&self->roster->open_frame, __ATOMIC_RELAXED);
    range->frame = 0;
    range_start(range, name, ORIGIN(site), frame);
    if (LIKELY(frame && range->name))
        log_sample(self, range, frame);
}

INLINE void close_top(struct annotator *self, uintptr_t position)
{
    uint64_t frame = self->samples.top->frame;
    struct logged_sample *logged = self->samples.top->logged;
    uint64_t end_ticks = range_pop(&self->samples, position);
    /* Once the log has turned, the sample's frame is over and a reader cuts it there. */
    if (LIKELY(frame && frame == self->log->frame))
        __atomic_store_n(&logged->end_ticks, LIKELY(end_ticks) ? end_ticks : clock_now(),
                         __ATOMIC_RELAXED);
}

void sample_close(struct annotator *self, uintptr_t position)
{
    close_top(self, position);
}

void sample_end(void)
{
    struct annotator *self = annotator_self();
    if (LIKELY(self && self->samples.top))
        close_top(self, ARCH_CALL_POSITION());
    else if (self)
        misuse_note("cprof_sample_end", NULL, "an end with no begin on this thread");
}

/* The time since the frame began, at most its duration. */
static uint64_t offset_ns(const struct frame_span *frame, uint64_t ticks)
{
    if (!ticks || ticks > frame->end_ticks)
        ticks = frame->end_ticks;
    return ticks > frame->start_ticks ? clock_to_ns(ticks - frame->start_ticks) : 0;
}

bool sample_copy(struct annotator *thread, const struct frame_span *frame, cprof_sample *samples,
                 size_t capacity, size_t *count)
{
    *count = 0;
    struct sample_log *log = thread->logs;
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
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (__atomic_load_n(&log->frame, __ATOMIC_RELAXED) != frame->number)
        return false;
    *count = logged_count;
    return true;
}
