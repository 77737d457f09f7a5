/* A pool of one thread, which is joined before each fork, as OpenBLAS's are. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_t worker;
static sem_t stopping;

/* Long enough for its end to be looked into. */
static void *work(void *unused)
{
    sem_wait(&stopping);
    usleep(5000);
    return unused;
}

static void stop(void)
{
    sem_post(&stopping);
    pthread_join(worker, NULL);
}

static __attribute__((constructor)) void start(void)
{
    sem_init(&stopping, 0, 0);
    pthread_atfork(stop, NULL, NULL);
    pthread_create(&worker, NULL, work, NULL);
}
