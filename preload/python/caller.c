#include "preload/python/caller.h"

#include "preload/profile/intern.h"
#include "preload/python/native.h"
#include "preload/python/thread_name.h"

struct python_caller python_caller(void)
{
    struct python_frames frames;
    if (!python_frames_begin(&frames))
        return (struct python_caller){0};
    python_watch_name(&frames);
    profile_ref innermost = 0, via = 0;
    do {
        python_place place = python_frames_place(&frames);
        if (place & PYTHON_IN_USERS)
            return (struct python_caller){(profile_ref)place, via};
        via = (profile_ref)place ?: via;
        innermost = innermost ?: via;
    } while (python_frames_step(&frames));
    return (struct python_caller){innermost, 0};
}

profile_ref python_caller_site(struct python_caller caller, profile_ref native, uintptr_t code)
{
    if (!caller.via && python_native(python_running, code) == NATIVE_EXTENSION)
        caller.via = native;
    if (!caller.via)
        return caller.site;
    const profile_ref stack[] = {2, caller.via, caller.site}; /* a profile_stack */
    struct profile_site key = *(const struct profile_site *)mapping_at(caller.site);
    key.via = intern_object(INTERN_STACK, stack, sizeof stack, sizeof stack, STORE_DETAIL);
    return intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL);
}
