/* Like libfaketime: every clock is a day ahead and runs ten times too fast, by either way in. */
#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    long result = real(number, a, b, c, d, e, f);
    if (number == SYS_clock_gettime && !result) {
        struct timespec *time = (struct timespec *)b;
        time->tv_sec = time->tv_sec * 10 + time->tv_nsec / 100000000 + 86400;
        time->tv_nsec = time->tv_nsec % 100000000 * 10;
    }
    return result;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    return (int)syscall(SYS_clock_gettime, clock, (long)time, 0, 0, 0, 0);
}
