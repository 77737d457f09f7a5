/* Fills every part of the first screen: threads, scopes, frames, slow calls and a deadlock. */
#include <cprof.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 8 };

static pthread_mutex_t locks[THREADS];
static pthread_barrier_t barrier;

static void work(void)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cprof_sample_begin(names[i]);
        for (int call = 0; call < 200; call++)
            close(open("/nonexistent", O_RDONLY));
        free(realloc(calloc(1, 8), 64));
        usleep(1000);
        cprof_sample_end();
    }
}

static void *run(void *argument)
{
    long index = (long)argument;
    pthread_setname_np(pthread_self(), (char[]){(char)('a' + index), 0});
    pthread_mutex_lock(&locks[index]);
    work();
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&locks[(index + 1) % THREADS]);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, run, (void *)i);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 3; i++) {
        cprof_frame_begin();
        work();
        cprof_frame_end();
    }
    usleep(100000);
    return raise(SIGKILL);
}
