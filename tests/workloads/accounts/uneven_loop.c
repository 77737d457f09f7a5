/* An OpenMP loop in which the first thread has a fifth of the other's work, and then waits. */
#include <time.h>

static __attribute__((noinline)) void iterate(long ms)
{
    for (struct timespec now = {0}; now.tv_sec * 1000 + now.tv_nsec / 1000000 < ms;) {
        for (volatile int i = 0; i < 200000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
}

int main(void)
{
#pragma omp parallel for schedule(static) num_threads(2)
    for (int i = 0; i < 2; i++)
        iterate(i ? 200 : 40);
    return 0;
}
