#include "preload/wrap/effects/fork_handlers.h"

#include "preload/runtime/runtime.h"
#include "preload/sys/attachment.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/names/descriptor_races.h"

typedef void fork_handler(void);

static LASTING bool is_registered;

/* Of the fork whose bracket has yet to begin, or 0. */
static THREAD_LOCAL uintptr_t fork_position;

static void before_fork(void)
{
    uintptr_t position = fork_position;
    fork_position = 0;
    if (position)
        descriptor_call_begin(position);
}

/* What pthread_atfork() calls, perhaps from a constructor that runs before ours. */
EXPORT int wrap_register_atfork(fork_handler *before, fork_handler *in_parent,
                                fork_handler *in_child, void *module) __asm__("__register_atfork");
int wrap_register_atfork(fork_handler *before, fork_handler *in_parent, fork_handler *in_child,
                         void *module)
{
    __typeof__(wrap_register_atfork) *next = next_of(CATALOG___register_atfork);
    fork_handlers_register();
    return next(before, in_parent, in_child, module);
}

void fork_handlers_register(void)
{
    __typeof__(wrap_register_atfork) *next = next_of(CATALOG___register_atfork);
    /* They belong to no module, as the library is never unloaded. */
    if (!__atomic_exchange_n(&is_registered, true, __ATOMIC_RELAXED))
        next(before_fork, NULL, fork_handlers_enter_child, NULL);
}

void fork_handlers_begin_call(uintptr_t position)
{
    if (__atomic_load_n(&is_registered, __ATOMIC_RELAXED))
        fork_position = position;
    else
        descriptor_call_begin(position);
}

void fork_handlers_enter_child(void)
{
    runtime_forked();
    descriptor_races_enter_child();
}
