#include "cli/cmd/run/group_watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Any other request is a signal's number. */
enum { WATCH_ON = -1, WATCH_OFF = -2 };
enum { WATCH_INTERVAL_MS = 50 };

/* A signal sent to processes by name must not look like one sent to the group. */
static void change_name(void)
{
    static const char name[] = "(watcher)";
    char block[4096];
    size_t total = 0;
    int fd = open("/proc/self/cmdline", O_RDONLY);
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0;)
        total += (size_t)size;
    close(fd);
    strncpy(program_invocation_name, name, total);
    prctl(PR_SET_NAME, name);
}

static bool is_stopped(pid_t pid)
{
    char path[32], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY);
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end && name_end[2] == 'T';
}

enum { NO_SENDER = -1 };

/* Returns who sent it. */
static pid_t take_pending(int signal)
{
    siginfo_t info;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return sigtimedwait(&set, &info, &(struct timespec){0}) == signal ? info.si_pid : NO_SENDER;
}

static void serve(int socket, pid_t supervisor, pid_t command)
{
    for (int request = WATCH_OFF;;) {
        struct pollfd ready = {.fd = socket, .events = POLLIN};
        while (request == WATCH_ON && !poll(&ready, 1, WATCH_INTERVAL_MS))
            if (!is_stopped(command))
                kill(supervisor, SIGCONT);
        if (read(socket, &request, sizeof request) != sizeof request)
            return;
        if (request > 0)
            send(socket, &(pid_t){take_pending(request)}, sizeof(pid_t), 0);
    }
}

struct group_watcher group_watcher_start(pid_t command)
{
    int ends[2];
    pid_t supervisor = getpid();
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
        return (struct group_watcher){-1, -1};
    pid_t pid = fork();
    if (!pid) {
        dup2(ends[1], STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        change_name();
        serve(STDIN_FILENO, supervisor, command);
        _exit(0);
    }
    close(ends[1]);
    return (struct group_watcher){pid, ends[0]};
}

bool group_watcher_saw(const struct group_watcher *watcher, const siginfo_t *info)
{
    /* The group was stopped and we alone were continued: it could not answer. */
    siginfo_t stopped = {0};
    if (watcher->pid < 0 || waitid(P_PID, (id_t)watcher->pid, &stopped, WSTOPPED | WNOHANG))
        return false;
    if (stopped.si_pid)
        kill(watcher->pid, SIGCONT);
    pid_t sender;
    if (send(watcher->socket, &info->si_signo, sizeof info->si_signo, MSG_NOSIGNAL) <= 0 ||
        read(watcher->socket, &sender, sizeof sender) <= 0 || stopped.si_pid)
        return false;
    /* kill(-1) leaves out pid 1, so there the watcher may hold somebody else's signal. */
    return getpid() == 1 ? sender == info->si_pid : sender != NO_SENDER;
}

void group_watcher_watch(const struct group_watcher *watcher, bool on)
{
    send(watcher->socket, &(int){on ? WATCH_ON : WATCH_OFF}, sizeof(int), MSG_NOSIGNAL);
}

void group_watcher_end(const struct group_watcher *watcher)
{
    close(watcher->socket);
    if (watcher->pid < 0)
        return;
    kill(watcher->pid, SIGKILL);
    waitpid(watcher->pid, NULL, 0);
}
