/* Ties the library to the program's start and end. Calls can arrive before and after both. */
#include <stdlib.h>

#include "preload/attach/entry.h"
#include "preload/hook/bypass.h"
#include "preload/hook/hook.h"
#include "preload/python/interpreter.h"
#include "preload/record/lanes.h"
#include "preload/record/stacks.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/inheritance.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/attachment.h"
#include "preload/sys/glibc.h"
#include "preload/thread/lane.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/effects/fork_handlers.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/streams/beneath.h"
#include "preload/wrap/streams/last_flush.h"

static void on_program_exit(int status, void *unused)
{
    (void)unused;
    if (!ending_prepare() || !last_flush_await(ending_finish, status))
        ending_finish(status);
}

static void on_quick_exit(void)
{
    ending_finish(0);
}

static void open_doors(void)
{
    static LASTING bool watches_exit;
    stacks_start();
    beneath_streams_start(bypass_stdio);
    hook_start();
    ending_at_process_end(descriptors_check_all);
    if (watches_exit)
        return;
    watches_exit = true;
    guard_raise();
    /* Registered before the loader's own handler, this runs after every library's destructors. */
    on_exit(on_program_exit, NULL);
    at_quick_exit(on_quick_exit);
    fork_handlers_register();
    guard_lower();
}

__attribute__((constructor)) static void on_load(void)
{
    if (glibc_is_present() && !hook_loader_was_called())
        next_resolve_imports();
    bool traced = runtime_ready();
    runtime_publish();
    inheritance_start();
    if (!traced)
        return;
    lane_own();
    python_start();
    open_doors();
}

EXPORT long on_attach(int action, int profile_fd, int request_fd,
                      uintptr_t stopped_at) __asm__(ATTACH_ENTRY);
long on_attach(int action, int profile_fd, int request_fd, uintptr_t stopped_at)
{
    attachment.stopped_at = stopped_at;
    return entry_act(action, profile_fd, request_fd, open_doors);
}
