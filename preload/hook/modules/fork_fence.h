/* Keeps fork out of a stretch of code. glibc does not release the lock of dl_iterate_phdr in a
 * child, whose next dlopen would then hang because a thread of its parent was in cprof. */
#ifndef CPROF_PRELOAD_HOOK_MODULES_FORK_FENCE_H
#define CPROF_PRELOAD_HOOK_MODULES_FORK_FENCE_H

/* Any number of threads may be between the two. */
void fork_fence_enter(void);
void fork_fence_leave(void);

#endif
