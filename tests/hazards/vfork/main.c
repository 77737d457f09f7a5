#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

static volatile int note, handlers;
static char *args[] = {"app", "child", NULL};
static char stack[1 << 16] __attribute__((aligned(16)));

static void on_fork(void)
{
    handlers++;
}

static void report(const char *how, pid_t pid)
{
    int status = -1;
    waitpid(pid, &status, 0);
    printf("%s: status=%#x note=%d\n", how, status, note);
    note = 0;
    hazard_step(0);
}

__attribute__((noinline)) static pid_t launch(const char *path)
{
    pid_t pid = vfork();
    if (pid == 0) {
        close(0);
        execv(path, args);
        note = errno;
        _exit(9);
    }
    return pid;
}

static int cloned(void *arg)
{
    note = write(-1, arg, 0) < 0 ? 77 : 0;
    _exit(4);
}

int main(int argc, char **argv)
{
    pid_t pid;
    (void)argv;
    if (argc > 1)
        return hazard_step(2);
    pthread_atfork(on_fork, on_fork, on_fork);
    report("vfork, no such program", launch("./absent"));
    report("vfork", launch("/proc/self/exe"));
    report("clone", clone(cloned, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, stack));
    if (posix_spawn(&pid, "/proc/self/exe", NULL, NULL, args, environ))
        return 1;
    report("spawn", pid);
    printf("spawn, no such program: %d\n",
           posix_spawn(&pid, "./absent", NULL, NULL, args, environ));
    printf("fork handlers run: %d\n", handlers);
    return hazard_step(-1);
}
