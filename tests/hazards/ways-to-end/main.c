#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

static const char *names[] = {"_exit",
                              "_Exit",
                              "quick_exit",
                              "exit in thread",
                              "exec",
                              "failed exec",
                              "exec, empty environment",
                              "SIGTERM",
                              "SIGKILL"};

static void *leave(void *arg)
{
    exit((int)(long)arg);
}

static void child(int how)
{
    char *again[] = {"app", "again", NULL}, *bare[] = {"app", "bare", NULL}, *none[] = {NULL};
    pthread_t t;
    if (how < 7)
        hazard_step(0);
    else
        hazard_side_step(0);
    printf("[buffered %d] ", how);
    switch (how) {
    case 0:
        _exit(10);
    case 1:
        _Exit(11);
    case 2:
        quick_exit(12);
    case 3:
        pthread_create(&t, NULL, leave, (void *)13);
        pthread_join(t, NULL);
        break;
    case 4:
        execv("/proc/self/exe", again);
        break;
    case 5:
        execv("./absent", again);
        exit(hazard_step(14));
    case 6:
        execve("/proc/self/exe", bare, none);
        break;
    case 7:
        signal(SIGTERM, SIG_DFL);
        raise(SIGTERM);
        break;
    case 8:
        raise(SIGKILL);
        break;
    }
    _exit(99);
}

int main(int argc, char **argv)
{
    if (argc > 1 && argv[1][0] == 'a')
        return hazard_step(13);
    if (argc > 1)
        return environ[0] ? 98 : 16;
    for (int how = 0; how < 9; how++) {
        int status = -1;
        fflush(stdout);
        pid_t pid = fork();
        if (pid == 0)
            child(how);
        waitpid(pid, &status, 0);
        printf("%s: %#x\n", names[how], status);
    }
    fflush(stdout);
    _exit(hazard_step(-1));
}
