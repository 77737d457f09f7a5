/* Ties the library to the program's start and end. Calls can arrive before and after both. */
#include <pthread.h>
#include <stdlib.h>

#include "preload/core/inheritance.h"
#include "preload/core/lane.h"
#include "preload/core/runtime.h"
#include "preload/core/stacks.h"
#include "preload/hook/hook.h"
#include "preload/wrap/next.h"

static void on_program_exit(int status, void *unused)
{
    (void)unused;
    runtime_finish(status);
}

static void on_quick_exit(void)
{
    runtime_finish(0);
}

__attribute__((constructor)) static void on_load(void)
{
    if (!hook_loader_was_called())
        next_resolve_imports();
    bool traced = runtime_ready();
    runtime_publish();
    inheritance_start();
    if (!traced)
        return;
    stacks_start();
    hook_start();
    guard_raise();
    /* Registered before the loader's own handler, this runs after every library's destructors. */
    on_exit(on_program_exit, NULL);
    at_quick_exit(on_quick_exit);
    pthread_atfork(NULL, NULL, runtime_forked);
    guard_lower();
}
