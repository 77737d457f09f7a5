/* threads COUNT TOGETHER
 * Runs COUNT threads that do little, TOGETHER at a time, and prints its own peak memory. */
#include <unistd.h>

#include "tests/bench/loop.h"

static pthread_barrier_t all_started;

static void *do_little(void *argument)
{
    free(malloc(64));
    access("/", F_OK);
    pthread_barrier_wait(&all_started);
    return argument;
}

static long peak_kb(void)
{
    char line[256];
    long kb = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, "VmHWM: %ld", &kb);
    fclose(status);
    return kb;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MAX_THREADS];
    int count = argc == 3 ? atoi(argv[1]) : 0, together = argc == 3 ? atoi(argv[2]) : 0;
    if (together < 1 || together > MAX_THREADS)
        return 2;
    pthread_barrier_init(&all_started, NULL, together);
    double start = now_ns();
    for (int done = 0; done < count; done += together) {
        for (int i = 0; i < together; i++)
            if (pthread_create(&threads[i], NULL, do_little, NULL))
                return 1;
        for (int i = 0; i < together; i++)
            pthread_join(threads[i], NULL);
    }
    printf("ns=%.0f peak_kb=%ld\n", (now_ns() - start) / count, peak_kb());
    return 0;
}
