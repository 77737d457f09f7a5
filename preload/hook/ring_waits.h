/* A CPU timer can cut a wait in io_uring short, and liburing makes that system call itself. So its
 * functions that wait are reached through others, which hold the timer. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_RING_WAITS_H
#define CPROF_PRELOAD_HOOK_RING_WAITS_H

/* What to call in place of `function`, which has at most six arguments; NULL if there is no need.
 */
void *ring_waits_shelter(void *function);

#endif
