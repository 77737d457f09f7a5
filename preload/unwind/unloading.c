#include "preload/unwind/unloading.h"

#include "common/base/kernel.h"
#include "preload/sys/compiler.h"

/* A reader may never finish, if a debugger has stopped it or a handler jumped out. */
enum { MOST_NAPS = 2000, NAP_NS = 100000 };

/* Each side raises its own count and then reads the other's, all in one total order. So at least
 * one of them sees the other. */
static unsigned unloaders, readers;
/* A thread's own dlclose stands still while it walks, in a destructor or a signal handler. */
static THREAD_LOCAL unsigned own_unloads;

void unloading_begin(void)
{
    __atomic_fetch_add(&unloaders, 1, __ATOMIC_SEQ_CST);
    SIGNAL_FENCE();
    own_unloads++;
    for (int naps = 0; naps < MOST_NAPS && __atomic_load_n(&readers, __ATOMIC_SEQ_CST); naps++)
        KERNEL(nanosleep, ((long[]){0, NAP_NS}), 0);
}

void unloading_end(void)
{
    if (!own_unloads)
        return;
    own_unloads--;
    __atomic_fetch_sub(&unloaders, 1, __ATOMIC_SEQ_CST);
}

void unloading_forked(void)
{
    /* Writing would copy a page. */
    if (unloaders != own_unloads || readers) {
        unloaders = own_unloads;
        readers = 0;
    }
}

bool unloading_hold(void)
{
    __atomic_fetch_add(&readers, 1, __ATOMIC_SEQ_CST);
    return __atomic_load_n(&unloaders, __ATOMIC_SEQ_CST) == own_unloads;
}

void unloading_allow(void)
{
    __atomic_fetch_sub(&readers, 1, __ATOMIC_SEQ_CST);
}
