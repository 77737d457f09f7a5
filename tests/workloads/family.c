/* Children whose pids, or whose ends, are hard to tell. The first argument names the case. */
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAP_US = 200000 };

static char *self;

static void call(int times)
{
    while (times--)
        fsync(-1);
}

static void reap(pid_t child)
{
    if (child < 0 || waitpid(child, NULL, 0) != child)
        exit(1);
}

static pid_t spawn(char *program, char *what)
{
    pid_t child;
    return posix_spawn(&child, program, NULL, NULL, (char *[]){program, what, NULL}, environ)
               ? -1
               : child;
}

/* Each child is pid 1. The first two stay in this program. */
static void namesakes(void)
{
    struct clone_args wanted = {.flags = CLONE_NEWPID, .exit_signal = SIGCHLD};
    for (int times = 1; times <= 3; times++) {
        long child = times == 1 ? syscall(SYS_clone3, &wanted, sizeof wanted) : -1;
        if (child < 0)
            child = syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0L, 0L, 0L, 0L);
        if (!child && times == 3)
            execl(self, self, "seven", NULL);
        if (!child) {
            call(times);
            _exit(0);
        }
        reap((pid_t)child);
    }
}

static void next_pid_is(int pid)
{
    int file = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
    if (dprintf(file, "%d", pid - 1) < 0)
        exit(77);
    close(file);
}

/* An untraced program, and then a traced one with its pid. */
static void reuse(char *untraced, const char *how)
{
    char *programs[] = {untraced, self};
    for (int i = 0; i < 2; i++) {
        char command[4200];
        snprintf(command, sizeof command, "exec %s seven", programs[i]);
        next_pid_is(500);
        pid_t child = !strcmp(how, "spawn")  ? spawn(programs[i], "seven")
                      : !strcmp(how, "fork") ? fork()
                                             : -system(command) - 2;
        if (!child)
            _exit(execl(programs[i], programs[i], "seven", NULL));
        if (child != -2)
            reap(child);
        usleep(30000); /* the kernel's start times have steps of 10 ms */
    }
}

/* The child makes its last call at once, and dies after NAP_US. */
static void hang(const char *how)
{
    int ready[2];
    char byte;
    if (pipe(ready))
        exit(1);
    pid_t child = fork();
    if (!child) {
        if (!strcmp(how, "waits") || !strcmp(how, "comes-late"))
            ualarm(NAP_US, 0);
        close(ready[1]);
        pause();
    }
    close(ready[1]);
    if (read(ready[0], &byte, 1))
        exit(1);
    if (strcmp(how, "waits") != 0)
        usleep(strcmp(how, "comes-late") ? NAP_US : 2 * NAP_US);
    if (!strcmp(how, "kills") || !strcmp(how, "terminates"))
        kill(child, strcmp(how, "kills") ? SIGTERM : SIGKILL);
    siginfo_t end;
    if (strcmp(how, "kills") != 0 && waitid(P_PID, (id_t)child, &end, WEXITED))
        exit(1);
}

int main(int argc, char **argv)
{
    self = argv[0];
    if (!strcmp(argv[1], "seven"))
        call(7);
    else if (!strcmp(argv[1], "namesakes"))
        namesakes();
    else if (!strcmp(argv[1], "reuse") && argc == 4)
        reuse(argv[2], argv[3]);
    else if (!strcmp(argv[1], "spawns-inside"))
        reap(unshare(CLONE_NEWPID) ? -1 : spawn(self, "seven"));
    else if (!strcmp(argv[1], "hang") && argc == 3)
        hang(argv[2]);
    else
        return 2;
    return 0;
}
