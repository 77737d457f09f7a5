/* The calling thread's signal mask, and actions, in the kernel's form. */
#ifndef CPROF_PRELOAD_SYS_SIGNALS_H
#define CPROF_PRELOAD_SYS_SIGNALS_H

#include <signal.h>
#include <stdint.h>

#include "common/base/kernel.h"

#define SIGNALS_ALL UINT64_MAX
#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))
/* One of these that is raised while blocked kills the process. */
#define SIGNALS_OF_FAULTS                                                                          \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

/* What rt_sigaction takes. */
struct kernel_action {
    void *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};
#define KERNEL_SA_RESTORER 0x04000000UL

/* Returns the earlier mask, or SIGNALS_ALL, which no real mask equals, if nothing was blocked. */
static inline uint64_t signals_block(uint64_t signals)
{
    uint64_t earlier = SIGNALS_ALL;
    KERNEL(rt_sigprocmask, SIG_BLOCK, &signals, &earlier, sizeof signals);
    return earlier;
}

static inline void signals_restore(uint64_t mask)
{
    if (mask != SIGNALS_ALL)
        KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

#endif
