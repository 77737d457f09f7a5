/* An asker must pass two tests. It knows the key, which only the run's environment holds; and, as
 * an environment can leak, it is a process of the run or descends from one. */
#include "cli/cmd/run/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/store/handover.h"
#include "common/store/live.h"

enum { MOST_ANCESTORS = 64, MOST_ASKERS = 64, LINGER_STEP_MS = 250, IDLE_STEPS = 2 };

static const struct store *kept;
static pid_t supervisor; /* 0 once it has gone */
static int listener = -1;

/* The listener, then connections that have yet to send their key. A silent one holds up nobody, and
 * in time makes way for another. */
struct askers {
    struct pollfd polled[1 + MOST_ASKERS];
    unsigned accepted;
};

static pid_t parent_of(pid_t pid)
{
    char path[32], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool is_of_the_run(pid_t pid, int counts)
{
    int32_t line[MOST_ANCESTORS];
    size_t count = 0;
    for (; pid > 0 && count < MOST_ANCESTORS; pid = parent_of(pid)) {
        if (pid == supervisor)
            return true;
        line[count++] = pid;
    }
    return store_has_any_of(counts, line, count);
}

static void send_descriptor(int connection, int fd)
{
    struct handover_message message;
    handover_message_prepare(&message);
    struct cmsghdr *rights = (struct cmsghdr *)message.control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    sendmsg(connection, &message.header, MSG_NOSIGNAL);
}

static void answer(int connection)
{
    uint64_t key;
    struct ucred peer;
    if (read(connection, &key, sizeof key) != sizeof key || key != kept->key ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}))
        return;
    int counts = (int)handover_open(kept->path, kept->run_id, kept->is_staged);
    if (counts < 0)
        return;
    if (is_of_the_run(peer.pid, counts))
        send_descriptor(connection, counts);
    close(counts);
}

static struct askers no_askers(void)
{
    struct askers askers = {0};
    for (size_t i = 0; i <= MOST_ASKERS; i++)
        askers.polled[i] = (struct pollfd){.fd = i ? -1 : listener, .events = POLLIN};
    return askers;
}

static void hang_up(struct pollfd *asker)
{
    if (asker->fd >= 0)
        close(asker->fd);
    asker->fd = -1;
}

/* Returns what poll() did. */
static int serve(struct askers *askers, int timeout_ms)
{
    int ready = poll(askers->polled, 1 + MOST_ASKERS, timeout_ms);
    for (size_t i = 1; ready > 0 && i <= MOST_ASKERS; i++) {
        if (!askers->polled[i].revents)
            continue;
        answer(askers->polled[i].fd);
        hang_up(&askers->polled[i]);
    }
    if (ready > 0 && askers->polled[0].revents) {
        struct pollfd *oldest = &askers->polled[1 + askers->accepted++ % MOST_ASKERS];
        hang_up(oldest);
        oldest->fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    }
    return ready;
}

static void *serve_during_run(void *unused)
{
    for (struct askers askers = no_askers(); serve(&askers, -1) >= 0;) {
    }
    return unused;
}

void keeper_start(struct store *store)
{
    if (geteuid())
        return;
    kept = store;
    supervisor = getpid();
    struct sockaddr_un address;
    socklen_t size = handover_address(&address, store->run_id);
    pthread_t thread;
    listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) ||
        listen(listener, SOMAXCONN) ||
        getrandom(&store->key, sizeof store->key, GRND_NONBLOCK) != sizeof store->key ||
        pthread_create(&thread, NULL, serve_during_run, NULL))
        store->key = 0;
}

static bool run_goes_on(void)
{
    int fd = (int)handover_open(kept->path, kept->run_id, false);
    if (fd < 0)
        return false;
    bool goes_on = store_may_have_writer(fd);
    close(fd);
    return goes_on;
}

/* It keeps nothing of its caller's: no terminal, pipe, folder or blocked signal. */
static void detach(void)
{
    setsid();
    prctl(PR_SET_NAME, "cprof-keeper");
    listener = dup2(listener, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    supervisor = 0;
    if (chdir("/"))
        _exit(1);
}

void keeper_linger(void)
{
    if (!kept || !kept->key || !run_goes_on() || fork())
        return;
    detach();
    /* Between an exec and the next program's start, a run can seem to be over. */
    struct askers askers = no_askers();
    for (int idle = 0; idle < IDLE_STEPS;)
        if (serve(&askers, LINGER_STEP_MS) <= 0)
            idle = run_goes_on() ? 0 : idle + 1;
    _exit(0);
}
