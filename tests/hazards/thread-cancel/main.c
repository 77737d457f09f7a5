/* Built with unwind tables, so the cleanup runs only if the unwinder can walk every frame. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int cancel_through(void (*)(void)), cancel_cleanup(int);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static atomic_int requested;
static int ends[2], cleaned, survived;

static void tidy(long *how)
{
    if (*how == 2)
        pthread_mutex_unlock(&lock);
    free(malloc(16));
    cleaned = cancel_cleanup(cleaned);
}

static void block(void)
{
    char byte;
    while (read(ends[0], &byte, 1)) {
    }
}

static void leave(void)
{
    pthread_exit(NULL);
}

static void *victim(void *arg)
{
    long how __attribute__((cleanup(tidy))) = (long)arg;
    switch (how) {
    case 0:
        block();
        break;
    case 1:
        nanosleep(&(struct timespec){60, 0}, NULL);
        break;
    case 2:
        pthread_mutex_lock(&lock);
        for (;;)
            pthread_cond_wait(&never, &lock);
    case 3:
        cancel_through(block);
        break;
    case 4:
        cancel_through(leave);
        break;
    case 5:
        /* The thread's very first calls are made with a request already pending. */
        while (!requested) {
        }
        free(malloc(16));
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
        survived = 1;
        pthread_testcancel();
    }
    return &cleaned;
}

int main(void)
{
    if (pipe(ends))
        return 1;
    for (long how = 0; how < 6; how++) {
        pthread_t t;
        void *result;
        requested = 0;
        pthread_create(&t, NULL, victim, (void *)how);
        usleep(5000);
        if (how != 4)
            pthread_cancel(t);
        requested = 1;
        pthread_join(t, &result);
        printf("thread %ld: cancelled=%d cleanups=%d\n", how, result == PTHREAD_CANCELED, cleaned);
    }
    printf("ran on to a real cancellation point: %d\n", survived);
    return 0;
}
