/* Walks the calling thread's Python frames, innermost first:
 *
 *     struct python_frames frames;
 *     for (bool more = python_frames_begin(&frames); more; more = python_frames_step(&frames))
 *         use(python_frames_place(&frames));
 *
 * It needs no GIL: only a thread itself changes its frames, and they keep their code alive. It
 * calls none of the interpreter's code. Async-signal-safe; keeps errno
 * and the vector registers. */
#ifndef CPROF_PRELOAD_PYTHON_FRAMES_H
#define CPROF_PRELOAD_PYTHON_FRAMES_H

#include "preload/python/code.h"

/* A frame that is half linked can lead in a circle. */
enum { PYTHON_MOST_FRAMES = 4096 };

struct python_frames {
    struct peek peek;
    uintptr_t state; /* the PyThreadState */
    uintptr_t frame; /* readable up to its locals */
    unsigned depth;
};

INLINE bool python_frames_move(struct python_frames *frames, uintptr_t frame)
{
    frames->frame = frame;
    return frame && ++frames->depth <= PYTHON_MOST_FRAMES &&
           peek_holds(frames->peek, frame, frames->peek.python->layout.frame_locals);
}

INLINE bool python_frames_step(struct python_frames *frames)
{
    return python_frames_move(
        frames, peek_word(frames->frame + frames->peek.python->layout.frame_previous));
}

/* The calling thread's PyThreadState, or 0. */
INLINE uintptr_t python_thread_state(struct peek peek)
{
    const struct python_key *key = peek.python->state_key;
    /* The interpreter may have been unloaded. */
    if (!peek_holds(peek, (uintptr_t)key, sizeof *key) || !key->is_made)
        return 0;
    uintptr_t state = (uintptr_t)pthread_getspecific(key->key);
    /* The thread that ends the interpreter frees the states of the others, while they run. */
    uintptr_t ender =
        peek_pointer(peek, peek.python->runtime + peek.python->layout.runtime_finalizing);
    return LIKELY(!ender) || ender == state ? state : 0;
}

/* False if the thread is running no Python. Only once python_running is set. */
INLINE bool python_frames_begin(struct python_frames *frames)
{
    struct peek peek = peek_begin();
    const struct python_layout *layout = &peek.python->layout;
    *frames = (struct python_frames){peek, .state = python_thread_state(peek)};
    uintptr_t holder = frames->state;
    if (holder && layout->frame_is_in_cframe)
        holder = peek_pointer(peek, holder + layout->state_cframe);
    if (!holder || !python_frames_move(frames, peek_pointer(peek, holder + layout->current_frame)))
        return false;
    python_lives_follow(peek);
    return true;
}

/* Whether it is no function's frame, but a marker that lies on the machine stack. */
INLINE bool python_frames_at_marker(const struct python_frames *frames)
{
    enum { FIRST_OWNER_OF_MARKERS = 3 };
    unsigned owner = frames->peek.python->layout.frame_owner;
    return owner && *(const uint8_t *)(frames->frame + owner) >= FIRST_OWNER_OF_MARKERS;
}

INLINE uintptr_t python_frames_code(const struct python_frames *frames)
{
    return peek_untagged(peek_word(frames->frame + frames->peek.python->layout.frame_code));
}

/* 3.11 frees what a returning frame holds, its code included, before it unlinks the frame. */
INLINE bool python_frames_seem_over(const struct python_frames *frames)
{
    unsigned stack_top = frames->peek.python->layout.frame_stack_top;
    return frames->depth == 1 && stack_top && peek_int(frames->frame + stack_top) >= 0;
}

/* For frames that seem over: the address of a byte that is set under a profiler, or 0. A running
 * frame then looks the same. It is the cframe's first. */
INLINE uintptr_t python_frames_tracing_flag(const struct python_frames *frames)
{
    uintptr_t cframe = peek_word(frames->state + frames->peek.python->layout.state_cframe);
    return peek_holds(frames->peek, cframe, sizeof cframe) ? cframe : 0;
}

INLINE bool python_frames_is_hidden(const struct python_frames *frames)
{
    if (UNLIKELY(python_frames_seem_over(frames))) {
        uintptr_t flag = python_frames_tracing_flag(frames);
        return !flag || !*(const uint8_t *)flag;
    }
    return python_frames_at_marker(frames);
}

INLINE python_place python_frames_place(const struct python_frames *frames)
{
    if (python_frames_is_hidden(frames))
        return 0;
    return python_place_of(
        frames->peek, python_frames_code(frames),
        peek_word(frames->frame + frames->peek.python->layout.frame_instruction));
}

#endif
