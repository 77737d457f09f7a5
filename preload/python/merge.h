/* Makes one stack of a thread's machine frames and its Python frames, innermost first:
 *
 *     if (python_merge_begin(&merge, codes, room)) {
 *         while (unwind_step(&walk) && python_merge_native(&merge, walk.code, walk.stack)) {}
 *         depth = python_merge_end(&merge);
 *     }
 *
 * The interpreter's frames are left out, with those of glibc that it called. A Python frame's code
 * is a site_as_code(). Async-signal-safe; keeps errno and the vector registers. */
#ifndef CPROF_PRELOAD_PYTHON_MERGE_H
#define CPROF_PRELOAD_PYTHON_MERGE_H

#include "preload/python/frames.h"

struct python_merge {
    uintptr_t *codes;
    size_t depth, room;
    size_t kept; /* the frames after these are glibc's, and wait to see who called them */

    /* The rest is private. */
    struct python_frames frames;
    bool has_frames;
    uintptr_t cframe;
    uintptr_t anchor; /* an address in the machine frame that runs the next Python frames */
    uintptr_t last_code, last_stack;
};

/* False if the thread is running no Python. Only once python_running is set. */
bool python_merge_begin(struct python_merge *merge, uintptr_t *codes, size_t room);

/* The same in a signal handler. It also reads the thread's name, as the thread may make no calls.
 */
bool python_merge_begin_sample(struct python_merge *merge, uintptr_t *codes, size_t room);

/* Takes the next machine frame, by its code and its stack pointer. False once there is no room. */
bool python_merge_native(struct python_merge *merge, uintptr_t code, uintptr_t stack);

/* Adds the Python frames that the machine frames did not reach, and returns the depth. */
size_t python_merge_end(struct python_merge *merge);

#endif
