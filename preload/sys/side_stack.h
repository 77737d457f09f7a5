/* Stacks of cprof's own, for work that needs more than a few hundred bytes: the program's may be a
 * small signal stack or a coroutine's. Async-signal-safe; errno and the vector registers are kept.
 *
 * Signals wait while a thread is on one. A handler that ran there would find less room than it was
 * promised, and a collector the wrong stack to scan; and the kernel, seeing the thread outside its
 * signal stack, would put the next handler on top of one that is still running. So the work must
 * be short, and must not call the program's code. */
#ifndef CPROF_PRELOAD_SYS_SIDE_STACK_H
#define CPROF_PRELOAD_SYS_SIDE_STACK_H

enum { SIDE_STACK_BYTES = (64 << 10) - 64 }; /* with its header, whole pages */

/* Calls function(...) on a side stack, at the price of two system calls, and gives its result. It
 * stays where it is if that is a side stack already, if signals cannot be blocked, or if memory is
 * out. There are one to four arguments, all integers or pointers; the result must not be a bool. */
#define ON_SIDE_STACK(function, ...) SIDE_STACK_CALL(side_stack_call, function, __VA_ARGS__)

/* The same with no system call, for a caller that has blocked signals itself. */
#define ON_SIDE_STACK_BLOCKED(function, ...)                                                       \
    SIDE_STACK_CALL(side_stack_call_blocked, function, __VA_ARGS__)

typedef long side_stack_function(long a, long b, long c, long d);
long side_stack_call(long a, long b, long c, long d, side_stack_function *function);
long side_stack_call_blocked(long a, long b, long c, long d, side_stack_function *function);

#define SIDE_STACK_WORDS(a, b, c, d, ...) (long)(a), (long)(b), (long)(c), (long)(d)
#define SIDE_STACK_CALL(call, function, ...)                                                       \
    ((__typeof__(function(__VA_ARGS__)))call(SIDE_STACK_WORDS(__VA_ARGS__, 0, 0, 0, 0),            \
                                             (side_stack_function *)(void (*)(void))(function)))

#endif
