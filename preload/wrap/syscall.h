/* libc's syscall(): bookkeeping for the calls that need it, and waits on a futex. */
#ifndef CPROF_PRELOAD_WRAP_SYSCALL_H
#define CPROF_PRELOAD_WRAP_SYSCALL_H

/* Stops recording waits on a futex. They are what a child of clone() is likeliest to make with no
 * thread-local storage, or with too little stack for a probe. */
void syscall_leave_futexes(void);

#endif
