/* Reads random bytes, beside a thread that waits to open a FIFO as long as the process lives. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static sem_t made;
static char state_path[64];

static void *await_debugger(void *unused)
{
    snprintf(state_path, sizeof state_path, "/proc/self/task/%d/syscall", gettid());
    mkfifo("debugger", 0600);
    sem_post(&made);
    open("debugger", O_RDONLY);
    return unused;
}

static void await_its_open(void)
{
    sem_wait(&made);
    for (int call = -1; call != SYS_openat; usleep(1000)) {
        FILE *state = fopen(state_path, "r");
        if (fscanf(state, "%d", &call) != 1)
            call = -1;
        fclose(state);
    }
}

int main(void)
{
    static char block[1 << 20];
    pthread_t thread;
    sem_init(&made, 0, 0);
    pthread_create(&thread, NULL, await_debugger, NULL);
    await_its_open();
    int random = open("/dev/urandom", O_RDONLY);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        if (read(random, block, sizeof block) < 0)
            return 1;
}
