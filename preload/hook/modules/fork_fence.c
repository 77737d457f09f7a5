#include "preload/hook/modules/fork_fence.h"

#include <pthread.h>
#include <sys/single_threaded.h>

#include "common/base/nanoseconds.h"
#include "preload/sys/attachment.h"

/* Either side may hold a lock of the program's that the other needs, so neither waits for ever. */
enum { PAUSE_NS = 50000, MOST_PAUSES = 10000 };

/* Each side raises its own count and then reads the other's, all in one total order. */
static LASTING int inside, forking;

static bool wait_for_zero(const int *count, int *pauses)
{
    while (__atomic_load_n(count, __ATOMIC_SEQ_CST) > 0 && ++*pauses < MOST_PAUSES)
        nanoseconds_sleep(PAUSE_NS);
    return *pauses < MOST_PAUSES;
}

static void before_fork(void)
{
    __atomic_add_fetch(&forking, 1, __ATOMIC_SEQ_CST);
    wait_for_zero(&inside, &(int){0});
}

static void in_parent(void)
{
    __atomic_sub_fetch(&forking, 1, __ATOMIC_SEQ_CST);
}

static void in_child(void)
{
    inside = forking = 0;
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

void fork_fence_enter(void)
{
    static LASTING pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!__libc_single_threaded)
        pthread_once(&once, watch_forks);
    __atomic_add_fetch(&inside, 1, __ATOMIC_SEQ_CST);
    /* A fork is waiting for `inside` to fall, so step out, let it pass, and announce again. */
    for (int pauses = 0; __atomic_load_n(&forking, __ATOMIC_SEQ_CST) > 0;) {
        fork_fence_leave();
        bool over = wait_for_zero(&forking, &pauses);
        __atomic_add_fetch(&inside, 1, __ATOMIC_SEQ_CST);
        if (!over)
            return;
    }
}

void fork_fence_leave(void)
{
    __atomic_sub_fetch(&inside, 1, __ATOMIC_SEQ_CST);
}
