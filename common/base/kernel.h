/* The one way in which common/ reaches the kernel. The library and the command each define it: in
 * the traced process libc's own entry points are wrapped, set errno and may be cancellation points.
 */
#ifndef CPROF_COMMON_BASE_KERNEL_H
#define CPROF_COMMON_BASE_KERNEL_H

#include <stdbool.h>
#include <sys/syscall.h>

/* Returns the result or -errno, and leaves errno alone. */
long kernel_call(long number, long a, long b, long c, long d, long e, long f);

/* KERNEL(openat, AT_FDCWD, path, O_RDONLY). Use only calls that every architecture has. */
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(name, a, b, c, d, e, f, ...)                                                 \
    kernel_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* For results that may be addresses. */
static inline bool kernel_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

#endif
