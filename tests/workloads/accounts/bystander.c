/* Reads random bytes, beside a thread that waits to open a FIFO for as long as the process lives.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static sem_t made;

static void *await_debugger(void *unused)
{
    mkfifo("debugger", 0600);
    sem_post(&made);
    open("debugger", O_RDONLY);
    return unused;
}

int main(void)
{
    static char block[1 << 20];
    pthread_t thread;
    sem_init(&made, 0, 0);
    pthread_create(&thread, NULL, await_debugger, NULL);
    sem_wait(&made);
    int random = open("/dev/urandom", O_RDONLY);
    while (clock() < CLOCKS_PER_SEC / 5)
        if (read(random, block, sizeof block) < 0)
            return 1;
}
