#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

static atomic_int stop, started;

static void work(void)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&own);
    free(malloc(200));
    hazard_side_step(0);
    pthread_mutex_unlock(&own);
}

static void *busy(void *arg)
{
    work();
    started++;
    while (!stop)
        work();
    return arg;
}

int main(void)
{
    pthread_t t[2];
    int good = 0;
    for (int i = 0; i < 5; i++)
        hazard_step(i);
    pthread_atfork(work, work, work);
    for (int i = 0; i < 2; i++)
        pthread_create(&t[i], NULL, busy, NULL);
    while (started < 2)
        usleep(100);
    for (int i = 0; i < 40 && good == i; i++) {
        int status = -1;
        pid_t pid = fork();
        if (pid == 0) {
            alarm(5);
            work();
            exit(hazard_step(hazard_step(hazard_step(0))));
        }
        waitpid(pid, &status, 0);
        good += WIFEXITED(status) && WEXITSTATUS(status) == 3;
    }
    stop = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(t[i], NULL);
    printf("children finished: %d\n", good);
    return good != 40;
}
