#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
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

static int open_surprises(int lowest)
{
    int fd = open("/dev/null", O_RDONLY);
    close(fd);
    return fd != lowest;
}

static int child_surprises(int lowest)
{
    int status = 0;
    if (!fork())
        _exit(open_surprises(lowest));
    wait(&status);
    return status != 0;
}

static void count(int (*surprises)(int))
{
    pthread_t thread;
    int lowest = dup(0), total = 0;
    close(lowest);
    finished = 0;
    for (int i = 0; i < STARTERS; i++)
        pthread_create(&thread, NULL, start_threads, NULL);
    while (finished < STARTERS)
        total += surprises(lowest);
    printf("surprises: %d\n", total);
}

int main(void)
{
    count(open_surprises);
    count(child_surprises);
    return 0;
}
