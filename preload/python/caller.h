/* The line of Python that a call belongs to. Async-signal-safe; keeps errno and the vector
 * registers. */
#ifndef CPROF_PRELOAD_PYTHON_CALLER_H
#define CPROF_PRELOAD_PYTHON_CALLER_H

#include "preload/python/thread_name.h"
#include "preload/python/trails.h"

/* All that is needed beside the words of lane_locals.python_trail. The interpreter pushes these out
 * of the cache between calls, and so no load should wait for another. */
struct python_latest {
    uintptr_t state;
    struct python_caller caller;
    uint32_t stamp;
    pthread_key_t key; /* of the state */
    bool in_use;       /* so that a signal handler leaves this and the lane's trails alone */
};

extern HIDDEN THREAD_LOCAL struct python_latest python_latest;

/* The slow half of python_caller(), which lets go of python_latest. `changed` is the word at which
 * the `last` trail failed. Both are NULL if the trails are out of date. */
struct python_caller python_caller_look_up(const struct python_trail *last,
                                           const struct trail_word *changed);

/* The same for a signal handler that finds python_latest in use. */
struct python_caller python_caller_walk(void);

/* For the calling thread, whose name it also keeps up to date. Only once python_running is set.
 * Most calls come from where the last one did. While the stamp is the same, no page needs checking.
 */
INLINE struct python_caller python_caller(void)
{
    struct python_latest *latest = &python_latest;
    if (UNLIKELY(latest->in_use))
        return python_caller_walk();
    latest->in_use = true;
    SIGNAL_FENCE();
    const struct python_trail *trail = lane_locals.python_trail;
    if (UNLIKELY(!trail || latest->stamp != python_trails_stamp() ||
                 (uintptr_t)pthread_getspecific(latest->key) != latest->state ||
                 !python_name_seems_same()))
        return python_caller_look_up(NULL, NULL);
    const struct trail_word *changed = python_trail_change(trail);
    if (UNLIKELY(changed))
        return python_caller_look_up(trail, changed);
    struct python_caller caller = latest->caller;
    SIGNAL_FENCE();
    latest->in_use = false;
    return caller;
}

/* The profile_site for a caller that has a site, or 0 if the profile is full. `native` is the site
 * of the function that made the call, which is at `code`. */
profile_ref python_caller_site(struct python_caller caller, profile_ref native, uintptr_t code);

#endif
