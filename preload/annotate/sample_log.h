/* A thread's samples in a frame. It has two logs, and fills one while the program reads the other.
 */
#ifndef CPROF_PRELOAD_ANNOTATE_SAMPLE_LOG_H
#define CPROF_PRELOAD_ANNOTATE_SAMPLE_LOG_H

#include "include/cprof.h"
#include "preload/annotate/range.h"
#include "preload/profile/clock.h"

/* Starts the other log, for this frame. */
struct sample_log *sample_log_turn(struct annotator *self, uint64_t frame);

/* Logs a sample that has just begun. */
INLINE void sample_log_add(struct annotator *self, struct range *range, uint64_t frame)
{
    struct sample_log *log =
        LIKELY(self->log->frame == frame) ? self->log : sample_log_turn(self, frame);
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
    /* Pairs with the acquire in sample_log_copy(). */
    __atomic_store_n(&log->count, count + 1, __ATOMIC_RELEASE);
}

/* Ends the thread's innermost sample, of which there must be one. */
INLINE void sample_log_close(struct annotator *self, uintptr_t position)
{
    uint64_t frame = self->samples.top->frame;
    struct logged_sample *logged = self->samples.top->logged;
    uint64_t end_ticks = range_pop(&self->samples, position);
    /* Once the log has turned, the sample's frame is over and a reader cuts it there. */
    if (LIKELY(frame && frame == self->log->frame))
        __atomic_store_n(&logged->end_ticks, LIKELY(end_ticks) ? end_ticks : clock_now(),
                         __ATOMIC_RELAXED);
}

/* Copies up to `capacity` of another thread's samples in a finished frame, and sets *count to how
 * many there are. False if it has no log of that frame, or overwrote it meanwhile. */
bool sample_log_copy(struct annotator *thread, const struct frame_span *frame,
                     cprof_sample *samples, size_t capacity, size_t *count);

#endif
