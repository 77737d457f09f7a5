/* The line of Python that a call belongs to. Async-signal-safe; keeps errno and the vector
 * registers. */
#ifndef CPROF_PRELOAD_PYTHON_CALLER_H
#define CPROF_PRELOAD_PYTHON_CALLER_H

#include "preload/python/thread_name.h"
#include "preload/python/trails.h"

/* The calling thread's latest trail, with copies of all that is needed beside its words. The
 * interpreter pushes these out of the cache between calls, and so no load should wait for another.
 */
struct python_latest {
    const struct python_trail *trail; /* or NULL */
    uintptr_t state;
    struct python_caller caller;
    uint32_t stamp;
    pthread_key_t key; /* of the state */
    bool in_use;       /* so that a signal handler leaves this and the lane's trails alone */
};

extern HIDDEN THREAD_LOCAL struct python_latest python_latest;

/* Most calls come from where the last one did. While the stamp is the same, no page needs checking.
 */
INLINE bool python_caller_is_latest(struct python_caller *caller)
{
    struct python_latest *latest = &python_latest;
    if (UNLIKELY(latest->in_use))
        return false;
    latest->in_use = true;
    SIGNAL_FENCE();
    *caller = latest->caller;
    bool holds = LIKELY(latest->trail && latest->stamp == python_trails_stamp()) &&
                 LIKELY((uintptr_t)pthread_getspecific(latest->key) == latest->state) &&
                 LIKELY(python_name_seems_same()) && python_trail_holds(latest->trail);
    SIGNAL_FENCE();
    latest->in_use = false;
    return holds;
}

/* The slow half of python_caller(). */
struct python_caller python_caller_look_up(void);

/* For the calling thread, whose name it also keeps up to date. Only once python_running is set. */
INLINE struct python_caller python_caller(void)
{
    struct python_caller caller;
    return LIKELY(python_caller_is_latest(&caller)) ? caller : python_caller_look_up();
}

/* The profile_site for a caller that has a site, or 0 if the profile is full. `native` is the site
 * of the function that made the call, which is at `code`. */
profile_ref python_caller_site(struct python_caller caller, profile_ref native, uintptr_t code);

#endif
