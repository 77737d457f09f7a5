/* Has each new thread take a lane as it starts, so that it is listed and sampled even if it makes
 * no traced call. No frame of ours stays on its stack. Also sees waits in pthread_once. */
#include <string.h>

#include "preload/record/lanes.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/arena.h"
#include "preload/sys/glibc.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/general.h"

/* A C11 thread's returns an int, which passes through just the same. */
typedef void *thread_routine(void *argument);

/* Taken from the call until the thread runs, and then used again. */
struct start {
    thread_routine *routine;
    void *argument;
    struct start *next;
    bool is_taken;
};

static struct start *starts;

static struct start *take_start(long routine, long argument)
{
    /* Pairs with the release below: a listed one has its link. */
    struct start *start = __atomic_load_n(&starts, __ATOMIC_ACQUIRE);
    /* Pairs with the release in give_back(): its last thread has read it. */
    while (start && __atomic_exchange_n(&start->is_taken, true, __ATOMIC_ACQUIRE))
        start = start->next;
    if (!start) {
        if (!(start = arena_claim(sizeof *start)))
            return NULL;
        *start = (struct start){.is_taken = true, .next = starts};
        while (!__atomic_compare_exchange_n(&starts, &start->next, start, true, __ATOMIC_RELEASE,
                                            __ATOMIC_RELAXED)) {
        }
    }
    start->routine = (thread_routine *)routine;
    start->argument = (void *)argument;
    return start;
}

static void give_back(struct start *start)
{
    __atomic_store_n(&start->is_taken, false, __ATOMIC_RELEASE);
}

static void *run_thread(void *context)
{
    struct start *start = context;
    thread_routine *routine = start->routine;
    void *argument = start->argument;
    give_back(start);
    lane_own();
    return routine(argument);
}

/* The routine is the argument at `index`, and its own argument the next. Both return 0 for success.
 */
static long create(enum catalog_id symbol, long *arguments, int index)
{
    bool is_traced = runtime_ready() && lane_own();
    struct start *start = is_traced ? take_start(arguments[index], arguments[index + 1]) : NULL;
    if (start) {
        arguments[index] = (long)run_thread;
        arguments[index + 1] = (long)start;
    }
    int result = ((int (*)(long, long, long, long))next_of(symbol))(arguments[0], arguments[1],
                                                                    arguments[2], arguments[3]);
    if (result && start)
        give_back(start);
    return result;
}

static long create_posix(long thread, long attributes, long routine, long argument)
{
    return create(CATALOG_pthread_create, (long[]){thread, attributes, routine, argument}, 2);
}

static long create_c11(long thread, long routine, long argument)
{
    return create(CATALOG_thrd_create, (long[]){thread, routine, argument, 0}, 1);
}

EXPORT long wrap_pthread_create(WORDS) __asm__("pthread_create");
long wrap_pthread_create(WORDS)
{
    return wrap_general(a, b, c, d, e, f, CATALOG_pthread_create, create_posix, WRAP_SITE(),
                        ARCH_CALL_POSITION());
}

EXPORT long wrap_thrd_create(WORDS) __asm__("thrd_create");
long wrap_thrd_create(WORDS)
{
    return wrap_general(a, b, c, d, e, f, CATALOG_thrd_create, create_c11, WRAP_SITE(),
                        ARCH_CALL_POSITION());
}

/* Nearly every call finds the work done, and one that does it runs the program's own code. So only
 * a call that finds another thread at it is recorded. ThreadSanitizer's states are not glibc's. */
static NOINLINE long wait_for_once(long once, long function, enum catalog_id symbol, uintptr_t site,
                                   uintptr_t position)
{
    wrap_function *real = next_of(symbol);
    if (!glibc_is_present() || strcmp(next_library(symbol) ?: "", "libc.so.6") != 0)
        return real(once, function, 0, 0, 0, 0);
    /* call_once is pthread_once by another name, but has no result. */
    return wrap_general(once, function, 0, 0, 0, 0, CATALOG_once_wait, NULL, site, position);
}

enum { ONCE_STATE = 3, ONCE_IN_PROGRESS = 1 };

#define ONCE_WRAPPER(name)                                                                         \
    EXPORT long wrap_##name(const int *once, long function) __asm__(#name);                        \
    long wrap_##name(const int *once, long function)                                               \
    {                                                                                              \
        if (UNLIKELY((__atomic_load_n(once, __ATOMIC_RELAXED) & ONCE_STATE) == ONCE_IN_PROGRESS))  \
            return wait_for_once((long)once, function, CATALOG_##name, WRAP_SITE(),                \
                                 ARCH_CALL_POSITION());                                            \
        return ((__typeof__(wrap_##name) *)next_of(CATALOG_##name))(once, function);               \
    }
ONCE_WRAPPER(pthread_once)
ONCE_WRAPPER(call_once)
