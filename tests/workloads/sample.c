/* Leaves one of everything in a profile, and ends in a deadlock. tests/samples/ holds its profiles.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cprof.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, *ledger;
static pthread_barrier_t barrier;

static __attribute__((noinline)) void save_game(int fd)
{
    CPROF_SCOPE("save");
    for (int i = 0; i < 10; i++)
        if (write(fd, "progress", 8) != 8)
            abort();
    usleep(20000);
}

static __attribute__((noinline)) void play(void)
{
    int fd = open("/dev/null", O_WRONLY);
    for (int frame = 1; frame <= 20; frame++) {
        cprof_frame_begin();
        cprof_sample_begin("physics");
        access("/nonexistent/level", R_OK);
        cprof_sample_end();
        if (frame == 12)
            save_game(fd);
        cprof_frame_end();
    }
}

static __attribute__((noinline)) void *transfer(void *second)
{
    {
        CPROF_SCOPE("prepare");
        usleep(second ? 2000 : 4000);
    }
    pthread_mutex_lock(second ? ledger : &accounts);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(second ? &accounts : ledger);
    return NULL;
}

int main(void)
{
    play();
    pid_t child;
    posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, (char *[]){NULL});
    waitpid(child, NULL, 0);
    ledger = calloc(1, sizeof *ledger);
    pthread_barrier_init(&barrier, NULL, 2);
    for (long i = 0; i < 2; i++)
        pthread_create(&(pthread_t){0}, NULL, transfer, (void *)i);
    usleep(100000);
    raise(SIGKILL);
}
