/* Takes 300 locks at ease, and `busy` twelve times from three sites, once after a long wait. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t busy, quiet[300];

static void *wait_for_it(void *unused)
{
    pthread_mutex_lock(&busy);
    pthread_mutex_unlock(&busy);
    return unused;
}

static long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(void)
{
    long start_us = now_us();
    for (int i = 0; i < 300; i++) {
        pthread_mutex_lock(&quiet[i]);
        pthread_mutex_unlock(&quiet[i]);
    }
    for (int i = 0; i < 10; i++) {
        pthread_mutex_lock(&busy);
        pthread_mutex_unlock(&busy);
    }
    pthread_t thread;
    pthread_mutex_lock(&busy);
    pthread_create(&thread, NULL, wait_for_it, NULL);
    /* glibc leaves 2 in the word once a thread has queued. */
    while (__atomic_load_n(&busy.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    usleep(100000 + now_us() - start_us);
    pthread_mutex_unlock(&busy);
    return pthread_join(thread, NULL);
}
