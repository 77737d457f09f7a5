/* A library to preload. On a timer's signals, and on SIGTRAP, it walks the stack with our unwinder
 * and with libgcc's. At exit it prints "walks N frames N differences N" on stderr. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unwind.h>

#include "common/base/kernel.h"
#include "preload/unwind/unloading.h"
#include "preload/unwind/walk.h"

enum { MOST_FRAMES = 200, MOST_SHOWN = 10 };

struct frames {
    struct {
        uintptr_t code, stack, function;
    } at[MOST_FRAMES];
    int count;
    uintptr_t first_code; /* frames before this one are left out */
};

static unsigned long walks, frames_compared, differences;

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    return arch_syscall(number, a, b, c, d, e, f);
}

static _Unwind_Reason_Code add_theirs(struct _Unwind_Context *context, void *argument)
{
    struct frames *frames = argument;
    uintptr_t code = _Unwind_GetIP(context);
    if (!code || (!frames->count && code != frames->first_code))
        return _URC_NO_REASON;
    /* What it calls a frame's CFA is that of the frame below. */
    frames->at[frames->count].code = code;
    frames->at[frames->count].stack = _Unwind_GetCFA(context);
    frames->at[frames->count].function = _Unwind_GetRegionStart(context);
    return ++frames->count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void add_ours(struct frames *frames, struct unwind_walk *walk)
{
    do {
        if (!frames->count && walk->code != frames->first_code)
            continue;
        frames->at[frames->count].code = unwind_code(walk);
        frames->at[frames->count].stack = walk->stack_is_unsure ? 0 : walk->stack;
        frames->at[frames->count++].function = 0;
    } while (frames->count < MOST_FRAMES && unwind_step(walk));
}

static void show(const char *what, int depth, uintptr_t code)
{
    Dl_info module = {.dli_fname = "?"};
    dladdr((void *)code, &module);
    if (differences++ < MOST_SHOWN)
        fprintf(stderr, "%s at depth %d, after %s+%#lx\n", what, depth, module.dli_fname,
                code - (uintptr_t)module.dli_fbase);
}

/* Ours may go further, since it follows frame pointers where there is no table. */
static void compare(const struct frames *ours, const struct frames *theirs)
{
    for (int i = 0; i < theirs->count; i++, frames_compared++) {
        uintptr_t callee = theirs->at[i ? i - 1 : 0].code;
        if (i == ours->count || ours->at[i].code != theirs->at[i].code)
            return show("another caller", i, callee);
        /* After a signal frame, libgcc's figure is not the stack pointer on every machine. */
        if (i && ours->at[i].stack != theirs->at[i].stack &&
            learn_rule(rule_cache(), callee, false)->kind != UNWIND_SIGNAL)
            return show("another stack pointer", i, callee);
    }
    if (theirs->count > 1 && learn_function_start(ours->at[0].code) != theirs->at[0].function)
        show("another function", 0, ours->at[0].code);
}

/* Every other walk starts in the handler, and so must get through the signal frame. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    int error = errno;
    struct unwind_walk walk;
    struct frames ours, theirs;
    if (!unwind_from_signal(&walk, context))
        abort();
    ours.count = theirs.count = 0;
    ours.first_code = theirs.first_code = walk.code;
    if (walks++ % 2)
        unwind_from_here(&walk);
    add_ours(&ours, &walk);
    _Unwind_Backtrace(add_theirs, &theirs);
    compare(&ours, &theirs);
    errno = error;
}

/* For workloads: the return addresses from these registers on, with no second opinion. */
EXPORT int check_walk(uintptr_t code, uintptr_t stack, uintptr_t frame, uintptr_t *codes, int room)
{
    struct unwind_walk walk;
    int count = 0;
    if (unwind_from_call(&walk, code, stack, frame))
        do
            codes[count++] = walk.code;
        while (count < room && unwind_step(&walk));
    return count;
}

/* As the library's wrapper does it. */
EXPORT int check_dlclose(void *handle)
{
    unloading_begin();
    int result = dlclose(handle);
    rule_forget_unloadable();
    unloading_end();
    return result;
}

EXPORT void check_forget(void)
{
    rule_forget_unloadable();
}

static void set_timer(long interval_us)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, interval_us}}, NULL);
}

__attribute__((constructor)) static void start(void)
{
    struct frames unused = {.count = 0};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    /* libgcc's first walk is not async-signal-safe. */
    _Unwind_Backtrace(add_theirs, &unused);
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    unsetenv("LD_PRELOAD");
    if (getenv("CHECK_INTERVAL_US"))
        set_timer(atol(getenv("CHECK_INTERVAL_US")));
}

__attribute__((destructor)) static void finish(void)
{
    set_timer(0);
    fprintf(stderr, "walks %lu frames %lu differences %lu\n", walks, frames_compared, differences);
}
