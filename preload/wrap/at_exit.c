/* Notices that the program's exit handlers have begun to run. */
#include <sys/auxv.h>

#include "preload/profile/site.h"
#include "preload/runtime/ending.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/effects/file_effects.h"

typedef void exit_handler(void *argument, int status);

static void run_exit_handler(void *handler, int status)
{
    file_effects_note_exit();
    ((exit_handler *)handler)(NULL, status);
}

/* The program's atexit() handlers, which take no argument, tell us that exit has begun. A library's
 * also run when it is unloaded. */
EXPORT int wrap_cxa_atexit(exit_handler *handler, void *argument,
                           void *module) __asm__("__cxa_atexit");
int wrap_cxa_atexit(exit_handler *handler, void *argument, void *module)
{
    int (*next)(exit_handler *, void *, void *) = next_of(CATALOG___cxa_atexit);
    if (!argument && ending_is_reporter() &&
        site_module((uintptr_t)handler) == site_module(getauxval(AT_ENTRY)))
        return next(run_exit_handler, handler, module);
    return next(handler, argument, module);
}
