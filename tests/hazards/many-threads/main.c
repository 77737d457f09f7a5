#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/hazards/hazard.h"

enum { SHORT = 5000, TOGETHER = 300 };
static pthread_barrier_t gate;
static atomic_int done;

static void *work(void *meet)
{
    free(malloc(24));
    done += hazard_step(0);
    if (meet)
        pthread_barrier_wait(meet);
    return NULL;
}

static long pages(void)
{
    long n = 0;
    FILE *f = fopen("/proc/self/statm", "r");
    if (!f || fscanf(f, "%ld", &n) != 1)
        exit(3);
    fclose(f);
    return n;
}

int main(void)
{
    pthread_t t[TOGETHER];
    pthread_attr_t attr;
    long before = 0;
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 1 << 17);
    for (int i = 0; i < SHORT; i++) {
        if (i == 100)
            before = pages();
        if (pthread_create(&t[0], &attr, work, NULL))
            return 1;
        pthread_join(t[0], NULL);
    }
    printf("short threads: %d\n", done);
    printf("grew by less than 16 MiB: %d\n", pages() - before < 4096);

    pthread_barrier_init(&gate, NULL, TOGETHER);
    for (int i = 0; i < TOGETHER; i++)
        if (pthread_create(&t[i], &attr, work, &gate))
            return 2;
    for (int i = 0; i < TOGETHER; i++)
        pthread_join(t[i], NULL);
    printf("all threads: %d\n", done);
    return 0;
}
