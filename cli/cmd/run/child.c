#include "cli/cmd/run/child.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cmd/run/group_watcher.h"
#include "cli/cmd/run/target.h"

enum { CHANNEL = STDIN_FILENO, SIGNAL_STATUS_BASE = 128 };

struct inheritance {
    sigset_t mask;
    sighandler_t on_child;
};

static _Noreturn void become(const char *path, char **words, int channel,
                             const struct inheritance *inherited)
{
    /* SIGKILL cannot be passed on. If we die before this call, the read fails. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char ticket[CHILD_TICKET_BYTES];
    if (read(channel, ticket, sizeof ticket) > 0 && !setenv("CPROF_JOIN", ticket, 1)) {
        signal(SIGCHLD, inherited->on_child);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        /* Unlike execv(), this hands a script without a #! line to the shell. */
        execvp(path, words);
        send(channel, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(EXIT_CANNOT_START);
}

pid_t child_start(const char *path, char **words, int output)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return -1;
    struct inheritance inherited;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inherited.mask);
    inherited.on_child = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child < 0)
        return -1;
    if (!child) {
        close(ends[0]);
        become(path, words, ends[1], &inherited);
    }
    dup2(ends[0], CHANNEL);
    dup2(output, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    return child;
}

void child_release(const char *ticket)
{
    send(CHANNEL, ticket, strlen(ticket) + 1, MSG_NOSIGNAL);
}

static void suffer(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* A shell learns that its job has stopped from us alone. */
static void stop_too(const struct group_watcher *watcher, int number)
{
    sigset_t pending;
    sigpending(&pending);
    if (sigismember(&pending, SIGCONT))
        return;
    group_watcher_watch(watcher, true);
    suffer(number);
    group_watcher_watch(watcher, false);
}

static void pass_on(pid_t child, const struct group_watcher *watcher, const siginfo_t *info)
{
    bool to_group = group_watcher_saw(watcher, info);
    bool by_process = info->si_code <= 0;
    if (by_process && (info->si_pid == watcher->pid || info->si_pid == getpid()))
        return;
    /* The command meant its parent; but alone, it would have been pid 1 itself. */
    if (by_process && info->si_pid == child && getpid() != 1)
        return;
    if (to_group && getpgid(child) == getpgrp())
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(child, info->si_signo, info->si_value);
    else
        kill(child, info->si_signo);
}

/* A successful exec closes the child's end with nothing sent. */
static bool has_executed(void)
{
    char byte;
    return !recv(CHANNEL, &byte, sizeof byte, MSG_DONTWAIT | MSG_PEEK);
}

/* Collects every process that has ended. Returns whether the child has ended or stopped. */
static bool reap(pid_t child, struct group_watcher *watcher, int *status)
{
    for (pid_t pid; (pid = waitpid(-1, status, WNOHANG)) > 0;) {
        if (pid == child)
            return true;
        if (pid == watcher->pid)
            watcher->pid = -1;
    }
    return waitpid(child, status, WNOHANG | WUNTRACED) > 0;
}

/* The kernel does this when pid 1 ends. Alone, the others would not have run on until we had
 * printed the table. */
static void empty_namespace(void)
{
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0) {
    }
}

int child_wait(pid_t child, struct child_chore chore, int *exec_error)
{
    static const struct timespec chore_interval = {.tv_nsec = 100000000};
    struct group_watcher watcher = group_watcher_start(child);
    sigset_t all;
    sigfillset(&all);
    int status = 0;
    bool chore_done = false;
    for (siginfo_t info;;) {
        int number = sigtimedwait(&all, &info, chore_done ? NULL : &chore_interval);
        chore_done = chore_done || (has_executed() && chore.attempt(chore.context));
        if (number < 0)
            continue;
        if (info.si_signo != SIGCHLD || info.si_code <= 0)
            pass_on(child, &watcher, &info);
        if (info.si_signo != SIGCHLD || !reap(child, &watcher, &status))
            continue;
        if (!WIFSTOPPED(status))
            break;
        stop_too(&watcher, WSTOPSIG(status));
    }
    group_watcher_end(&watcher);
    if (getpid() == 1)
        empty_namespace();
    if (recv(CHANNEL, exec_error, sizeof *exec_error, MSG_DONTWAIT) != sizeof *exec_error)
        *exec_error = 0;
    return status;
}

int child_imitate(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* A core file of ours would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    suffer(WTERMSIG(status));
    return SIGNAL_STATUS_BASE + WTERMSIG(status);
}
