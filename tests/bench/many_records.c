/* many_records THREADS [named]: each thread looks for FILES files from each of 100 call sites.
 * That makes 10,000 records a thread. Named threads stay apart in a difference too. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { FILES = 100 };

/* clang-format off */
#define TEN(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7) DO(n##8) DO(n##9)
#define HUNDRED(DO) TEN(DO, 0) TEN(DO, 1) TEN(DO, 2) TEN(DO, 3) TEN(DO, 4) TEN(DO, 5) TEN(DO, 6) TEN(DO, 7) TEN(DO, 8) TEN(DO, 9)
#define DEFINE(n) static __attribute__((noinline)) void site##n(const char *path) { results += access(path, F_OK) + 1##n; }
#define CALL(n) site##n(path);
/* clang-format on */

static pthread_barrier_t all_done;
static volatile int results;

HUNDRED(DEFINE)

static void *look(void *name)
{
    if (name)
        prctl(PR_SET_NAME, name);
    for (int file = 0; file < FILES; file++) {
        char path[64];
        snprintf(path, sizeof path, "file%d", file);
        HUNDRED(CALL)
    }
    /* Threads that come and go would share their records. */
    pthread_barrier_wait(&all_done);
    return NULL;
}

int main(int argc, char **argv)
{
    int count = argc > 1 ? atoi(argv[1]) : 1;
    pthread_t threads[count];
    char names[count][16];
    for (int file = 0; file < FILES; file++) {
        char path[64];
        snprintf(path, sizeof path, "file%d", file);
        close(creat(path, 0600));
    }
    pthread_barrier_init(&all_done, NULL, count);
    for (int i = 0; i < count; i++) {
        snprintf(names[i], sizeof *names, "look%d", i);
        pthread_create(&threads[i], NULL, look, argc > 2 ? names[i] : NULL);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
