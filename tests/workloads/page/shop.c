/* A little of everything that the page shows, in amounts that follow from the source.
 * usage: shop SAVES [PAUSE_US] */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cprof.h"

#define APART __attribute__((noinline))

static void *volatile kept;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t helped = PTHREAD_COND_INITIALIZER;

static APART void compute(long ms)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 100000; i++)
            ;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

static APART void descend(int levels)
{
    CPROF_SCOPE("descend");
    if (levels)
        descend(levels - 1);
    compute(10);
    access("/", F_OK);
}

static APART void leak_often(void)
{
    for (int i = 0; i < 300; i++)
        kept = malloc(1000);
}

static APART void borrow_seldom(void)
{
    for (int i = 0; i < 20; i++)
        free(kept = malloc(50 + i));
}

static APART void look_for(const char *path, int times)
{
    while (times--)
        open(path, O_RDONLY);
}

static APART void save(int times)
{
    CPROF_SCOPE("save");
    FILE *file = fopen("ledger", "w");
    while (times--) {
        fwrite("0123456789", 10, 1, file);
        fflush(file);
    }
    fclose(file);
}

static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    look_for("absent", 5);
    pthread_mutex_lock(&lock);
    pthread_cond_signal(&helped);
    compute(20);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(int argc, char **argv)
{
    if (!fork()) {
        look_for("absent", 40);
        look_for("lost", 7);
        return 0;
    }
    wait(NULL);
    pthread_t helper;
    pthread_mutex_lock(&lock);
    pthread_create(&helper, NULL, help, NULL);
    pthread_cond_wait(&helped, &lock);
    pthread_mutex_unlock(&lock);
    pthread_join(helper, NULL);
    descend(3);
    leak_often();
    borrow_seldom();
    usleep(argc > 2 ? atoi(argv[2]) : 0);
    look_for("lost", 30);
    save(atoi(argv[1]));
    return 0;
}
