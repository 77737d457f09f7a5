/* confirm FILE
 * Calls access until it is killed, from two processes with a stream of short threads, and adds
 * one to the 64-bit counter in FILE after each call has returned. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_long *confirmed;

/* New names and new threads keep the recorder on its slow paths, where a kill could hurt. */
static void *work(void *argument)
{
    char name[40];
    for (int i = 0; i < 50; i++) {
        snprintf(name, sizeof name, "/absent/%ld", i % 2 ? *confirmed : 0);
        access(name, F_OK);
        ++*confirmed;
    }
    return argument;
}

int main(int argc, char **argv)
{
    int fd = open(argv[argc - 1], O_RDWR);
    confirmed = mmap(NULL, sizeof *confirmed, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (confirmed == MAP_FAILED || fork() < 0)
        return 1;
    for (;;) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL))
            return 1;
        work(NULL);
        pthread_join(thread, NULL);
    }
}
