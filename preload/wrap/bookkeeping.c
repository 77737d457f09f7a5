/* Hand-written wrappers that record nothing. */
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "preload/core/runtime.h"
#include "preload/wrap/call.h"
#include "preload/wrap/effects.h"
#include "preload/wrap/next.h"

typedef long syscall_function(long number, WORDS);

/* The catalog function that takes the same arguments as a system call and has its effect. */
static int function_with_effect(long number)
{
    switch (number) {
    case SYS_close:
        return CATALOG_close;
    case SYS_close_range:
        return CATALOG_close_range;
#ifdef SYS_dup2
    case SYS_dup2:
        return CATALOG_dup2;
#endif
    case SYS_dup3:
        return CATALOG_dup3;
    case SYS_chdir:
        return CATALOG_chdir;
    case SYS_fchdir:
        return CATALOG_fchdir;
    case SYS_execve:
        return CATALOG_execve;
    case SYS_execveat:
        return CATALOG_execveat;
    case SYS_exit_group:
        return CATALOG__exit;
    case SYS_prctl:
        return CATALOG_prctl;
    case SYS_seccomp:
        return CATALOG_syscall;
    case SYS_sigaltstack:
        return CATALOG_sigaltstack;
    case SYS_prlimit64:
        return CATALOG_prlimit;
    case SYS_munmap:
        return CATALOG_munmap;
    default:
        return -1;
    }
}

static NOINLINE long syscall_with_effect(long number, WORDS)
{
    struct wrap_call call = {.arguments = {a, b, c, d, e, f}};
    wrap_prepare(&call, function_with_effect(number), 0, ARCH_CALL_POSITION());
    call.selected = false;
    wrap_begin(&call);
    return wrap_end(&call,
                    ((syscall_function *)next_of(CATALOG_syscall))(number, a, b, c, d, e, f));
}

EXPORT long wrap_syscall(long number, WORDS) __asm__("syscall");
long wrap_syscall(long number, WORDS)
{
    if (UNLIKELY(function_with_effect(number) >= 0))
        return syscall_with_effect(number, a, b, c, d, e, f);
    return ((syscall_function *)next_of(CATALOG_syscall))(number, a, b, c, d, e, f);
}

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
    if (!argument && runtime_is_reporter() &&
        site_module((uintptr_t)handler) == site_module(getauxval(AT_ENTRY)))
        return next(run_exit_handler, handler, module);
    return next(handler, argument, module);
}
