/* Gives a thread's entry the name of its threading.Thread. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_THREAD_NAME_H
#define CPROF_PRELOAD_PYTHON_THREAD_NAME_H

#include "preload/python/attribute.h"
#include "preload/python/frames.h"
#include "preload/thread/lane.h"

struct python_name_watch {
    const struct profile_thread *thread; /* the entry that was named */
    struct python_attribute name;
    uint32_t watches_left;
};

extern HIDDEN THREAD_LOCAL struct python_name_watch python_name_watch;

/* Reads the name now. `frames` has just begun. */
void python_name_thread(struct python_frames frames);

/* The same if it seems to have changed, and now and then, as it may not have been found. */
INLINE void python_watch_name(const struct python_frames *frames)
{
    struct python_name_watch *watch = &python_name_watch;
    const struct lane *lane = lane_locals.own;
    if (UNLIKELY(!watch->watches_left-- || (lane && lane->thread != watch->thread) ||
                 python_attribute_changed(frames->peek, &watch->name)))
        python_name_thread(*frames);
}

/* A quicker test, once python_watch_name() has been called in the present age of struct peek. If it
 * says no, call that. */
INLINE bool python_name_seems_same(void)
{
    const struct lane *lane = lane_locals.own;
    const struct python_name_watch *watch = &python_name_watch;
    return LIKELY(lane && lane->thread == watch->thread) &&
           !python_attribute_changed_lately(&watch->name);
}

#endif
