/* The kernel starts every SA_ONSTACK handler on our signal stack. So it is given a relay in place
 * of each, which moves the signal's frame to where it would have been without us, and jumps to the
 * handler. No trace is left, so the handler may return, jump out or switch stacks.
 *
 * A relay stands for one handler for good, whatever the signal. It can be called as a function too.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_CPU_RELAY_H
#define CPROF_PRELOAD_CPU_RELAY_H

#include <stdint.h>

/* What to give the kernel as the handler of an action. `mask` is the first word of the action's. */
void *relay_for(int number, void *handler, unsigned long flags, uint64_t mask);

/* The handler that a relay stands for. Anything else is returned as it is. */
void *relay_handler(void *handler);

/* For the relays in preload/arch: the handler, and how far its frame has moved. */
struct relay_jump {
    void *handler;
    intptr_t shift;
};
struct relay_jump relay_place_frame(uintptr_t frame, unsigned index);

#endif
