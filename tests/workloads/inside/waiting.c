/* waiting [threads]: for each number that it reads, calls own_step that often, and prints the
 * function's first bytes. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int own_step(int n)
{
    return n + 1;
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t thread;
    if (argc > 1)
        pthread_create(&thread, NULL, idle, NULL);
    for (int calls; scanf("%d", &calls) == 1;) {
        for (int i = 0; i < calls;)
            i = own_step(i);
        unsigned long bytes[2];
        memcpy(bytes, (const void *)own_step, sizeof bytes);
        printf("%lx %lx\n", bytes[0], bytes[1]);
        fflush(stdout);
    }
}
