#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { STARTERS = 4, THREADS_EACH = 100 };
static atomic_int finished;

static void *live_briefly(void *unused)
{
    usleep(1);
    usleep(2500);
    return unused;
}

static void *start_threads(void *unused)
{
    pthread_t thread;
    for (int i = 0; i < THREADS_EACH; i++)
        if (!pthread_create(&thread, NULL, live_briefly, NULL))
            pthread_join(thread, NULL);
    finished++;
    return unused;
}

int main(void)
{
    pthread_t thread;
    int lowest = dup(0), surprises = 0;
    close(lowest);
    for (int i = 0; i < STARTERS; i++)
        pthread_create(&thread, NULL, start_threads, NULL);
    while (finished < STARTERS) {
        int fd = open("/dev/null", O_RDONLY);
        surprises += fd != lowest;
        close(fd);
    }
    printf("surprises: %d\n", surprises);
    return 0;
}
