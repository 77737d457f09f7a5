/* Binds both generations of several versioned functions (x86-64). */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int ver_value(void), old_value(void);
char *old_realpath(const char *, char *);
int old_init(pthread_cond_t *, const void *), old_signal(pthread_cond_t *),
    old_destroy(pthread_cond_t *);
int old_timedwait(pthread_cond_t *, pthread_mutex_t *, const struct timespec *);
#ifdef __x86_64__
#define OLDEST "GLIBC_2.2.5"
#else
#define OLDEST "GLIBC_2.17"
#endif
__asm__(".symver old_value, ver_value@VER_1");
__asm__(".symver old_realpath, realpath@" OLDEST);
__asm__(".symver old_init, pthread_cond_init@" OLDEST);
__asm__(".symver old_signal, pthread_cond_signal@" OLDEST);
__asm__(".symver old_destroy, pthread_cond_destroy@" OLDEST);
__asm__(".symver old_timedwait, pthread_cond_timedwait@" OLDEST);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t old_cond, new_cond;
static int ready;

static void *waker(void *arg)
{
    pthread_mutex_lock(&lock);
    ready = 1;
    old_signal(&old_cond);
    pthread_mutex_unlock(&lock);
    return arg;
}

static long long nanos(struct timespec t)
{
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(void)
{
    struct timespec until, now;
    pthread_condattr_t attr;
    pthread_t t;
    int rc = 0;

    printf("library: old=%d default=%d\n", old_value(), ver_value());
    printf("realpath allocates: old=%d default=%d\n", !!old_realpath("/", NULL),
           !!realpath("/", NULL));

    old_init(&old_cond, NULL);
    pthread_mutex_lock(&lock);
    pthread_create(&t, NULL, waker, NULL);
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += 5;
    while (!ready && !rc)
        rc = old_timedwait(&old_cond, &lock, &until);
    pthread_join(t, NULL);
    printf("old condition: wait=%d destroy=%d\n", rc, old_destroy(&old_cond));

    pthread_condattr_init(&attr);
    pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
    pthread_cond_init(&new_cond, &attr);
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long end = nanos(now) + 30000000;
    until = (struct timespec){end / 1000000000, end % 1000000000};
    while (!(rc = pthread_cond_timedwait(&new_cond, &lock, &until))) {
    }
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("monotonic condition: timed out=%d waited=%d\n", rc == ETIMEDOUT, nanos(now) >= end);
    return 0;
}
