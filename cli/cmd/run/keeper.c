/* An asker must pass two tests. It knows the key, which only the run's environment holds: the
 * kernel drops every other message, so a stranger can neither fill the queue nor wake the keeper.
 * And, as an environment can leak, it is a process of the run or descends from one.
 *
 * A thread waits for the first message, and then forks the keeper. That is a process in a session
 * of its own, so that it still has the annexes when `cprof run` and its job are killed. */
#include "cli/cmd/run/keeper.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/sockios.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "cli/cmd/run/arrival.h"
#include "cli/model/tasks.h"
#include "common/base/nanoseconds.h"
#include "common/store/handover.h"
#include "common/store/live.h"

enum { MOST_ANCESTORS = 64, STEP_MS = 250, IDLE_STEPS = 2, LOADING_STEPS = 4 };

static struct keeper {
    struct store profile; /* mapped only while an annex is in use, so that the run can finish */
    int counts;           /* the file that it maps meanwhile */
    struct annex_holder holder;
    unsigned quiet_steps; /* since an annex last had a writer */
    pid_t supervisor;     /* 0 once it has finished */
    int listener;
    int tie; /* the supervisor shuts its end when it has finished, and we ours in answer */
} keeper;

static int supervisors_tie = -1;

static bool is_of_the_run(pid_t pid, int counts)
{
    int32_t line[MOST_ANCESTORS];
    size_t count = 0;
    for (struct task_status status; count < MOST_ANCESTORS && tasks_status(pid, &status);
         pid = status.parent) {
        if (pid == keeper.supervisor)
            return true;
        line[count++] = pid;
    }
    bool is_listed = store_has_any_of(counts, line, count);
    for (size_t i = 0; !is_listed && i < keeper.holder.count; i++)
        is_listed = store_has_any_of(keeper.holder.annexes[i]->fd, line, count);
    return is_listed;
}

/* Returns whether the asker is of the run. If so, the profile is mapped. */
static bool admit(pid_t pid)
{
    struct store *profile = &keeper.profile;
    if (profile->header)
        return is_of_the_run(pid, keeper.counts);
    keeper.counts = (int)handover_open(profile->path, profile->run_id, profile->is_staged);
    if (keeper.counts >= 0 && (!is_of_the_run(pid, keeper.counts) ||
                               store_join_descriptor(profile, keeper.counts, profile->run_id)))
        close(keeper.counts);
    return profile->header;
}

static void leave_profile(void)
{
    if (!keeper.profile.header)
        return;
    annex_save_all(&keeper.holder, false);
    close(keeper.counts);
    store_leave(&keeper.profile);
    munmap(keeper.profile.header, keeper.profile.mapped_bytes);
    keeper.profile.header = NULL;
}

static bool reply(const struct handover_message *request, int fd)
{
    struct handover_message message;
    handover_message_prepare(&message);
    message.header.msg_name = request->header.msg_name;
    message.header.msg_namelen = request->header.msg_namelen;
    message.header.msg_controllen = fd < 0 ? 0 : CMSG_SPACE(sizeof fd);
    struct cmsghdr *rights = (struct cmsghdr *)message.control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    return sendmsg(keeper.listener, &message.header, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

/* A refusal only spares the asker a wait. Unread ones take up the room that answers need. */
static void refuse(const struct handover_message *request)
{
    enum { MOST_UNREAD_BYTES = 16 << 10 };
    int unread;
    if (!ioctl(keeper.listener, SIOCOUTQ, &unread) && unread < MOST_UNREAD_BYTES)
        reply(request, -1);
}

static void answer(void)
{
    struct handover_message request;
    struct sockaddr_un address;
    struct task_status asker;
    handover_message_prepare(&request);
    request.header.msg_name = &address;
    request.header.msg_namelen = sizeof address;
    request.header.msg_controllen = CMSG_SPACE(sizeof(struct ucred)); /* and no descriptor */
    if (recvmsg(keeper.listener, &request.header, MSG_DONTWAIT) < 0)
        return;
    struct ucred sender = handover_sender(&request);
    /* The sender may have ended, and its pid gone to another. */
    bool is_admitted =
        tasks_status(sender.pid, &asker) && asker.uid == sender.uid && admit(sender.pid);
    struct annex *annex = is_admitted ? annex_of_user(&keeper.holder, sender.uid) : NULL;
    int fd = annex ? annex_open(&keeper.holder, annex) : -1;
    if (fd < 0) {
        refuse(&request);
        return;
    }
    keeper.quiet_steps = 0;
    struct profile_launch *launch = arrival_settle(&keeper.holder, annex, asker.inner_tid);
    if (!reply(&request, fd) && launch)
        launch->state = LAUNCH_STARTED;
    close(fd);
}

static bool profile_has_writer(void)
{
    int fd = (int)handover_open(keeper.profile.path, keeper.profile.run_id, false);
    if (fd < 0)
        return false;
    bool has_writer = store_may_have_writer(fd);
    close(fd);
    return has_writer;
}

static bool annex_is_in_use(void)
{
    keeper.quiet_steps = annex_any_has_writer(&keeper.holder) ? 0 : keeper.quiet_steps + 1;
    for (size_t i = 0; keeper.quiet_steps <= LOADING_STEPS && i < keeper.holder.count; i++)
        if (!keeper.quiet_steps || store_awaits_program(keeper.holder.annexes[i]->fd))
            return true;
    return false;
}

/* Returns whether the run goes on. */
static bool do_chores(void)
{
    if (keeper.profile.header && annex_is_in_use()) {
        annex_save_if_due(&keeper.holder);
        return true;
    }
    leave_profile();
    return keeper.supervisor || profile_has_writer();
}

/* Returns whether the supervisor has just finished. */
static bool serve_one_step(void)
{
    struct pollfd ready[] = {{keeper.listener, .events = POLLIN}, {keeper.tie, .events = POLLIN}};
    uint64_t start_ns = nanoseconds_now(CLOCK_MONOTONIC);
    for (uint64_t spent_ms = 0; spent_ms < STEP_MS && !ready[1].revents;
         spent_ms = (nanoseconds_now(CLOCK_MONOTONIC) - start_ns) / 1000000)
        if (poll(ready, 2, (int)(STEP_MS - spent_ms)) > 0 && ready[0].revents)
            answer();
    return ready[1].revents;
}

static void keep(void)
{
    while (!serve_one_step())
        do_chores();
    keeper.supervisor = 0;
    keeper.holder.due_ns = 0;
    bool goes_on = do_chores();
    shutdown(keeper.tie, SHUT_WR);
    keeper.tie = -1;
    /* Between an exec and the next program's start, a run can seem to be over. */
    for (int idle = 0; goes_on && idle < IDLE_STEPS; idle = do_chores() ? 0 : idle + 1)
        serve_one_step();
}

/* It keeps no terminal, pipe or folder of its caller's. Signals stay blocked: a service manager
 * sends SIGTERM to every process, and the keeper must be the last to end. */
static void detach(void)
{
    setsid();
    prctl(PR_SET_NAME, "cprof-keeper");
    keeper.listener = dup2(keeper.listener, STDIN_FILENO);
    keeper.tie = dup2(keeper.tie, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    if (chdir("/"))
        _exit(1);
}

static void *await_need(void *unused)
{
    struct pollfd ready[] = {{keeper.listener, .events = POLLIN}, {keeper.tie, .events = POLLIN}};
    poll(ready, 2, -1);
    /* Nothing outlives a namespace's first process, which also kills all others as it ends. */
    if (getpid() == 1) {
        keep();
        return unused;
    }
    if ((ready[0].revents || profile_has_writer()) && !fork()) {
        detach();
        keep();
        _exit(0);
    }
    close(keeper.listener);
    close(keeper.tie);
    return unused;
}

static int listen_for(uint64_t run_id, uint64_t key)
{
    uint32_t halves[2];
    memcpy(halves, &key, sizeof key);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl(halves[0]), 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, sizeof *halves),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl(halves[1]), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, sizeof key),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    struct sockaddr_un address;
    socklen_t size = handover_address(&address, run_id, key);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || (!setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) &&
                   !setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) &&
                   !bind(fd, (struct sockaddr *)&address, size)))
        return fd;
    close(fd);
    return -1;
}

void keeper_start(struct store *store)
{
    uint64_t key;
    int ties[2];
    if (geteuid() || getrandom(&key, sizeof key, GRND_NONBLOCK) != sizeof key ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ties))
        return;
    keeper = (struct keeper){.profile = *store,
                             .holder.profile = &keeper.profile,
                             .supervisor = getpid(),
                             .listener = listen_for(store->run_id, key),
                             .tie = ties[0]};
    keeper.profile.header = NULL;
    /* A copy of the mapping would count as a writer. */
    madvise(store->header, store->mapped_bytes, MADV_DONTFORK);
    pthread_t thread;
    if (keeper.listener < 0 || pthread_create(&thread, NULL, await_need, NULL))
        return;
    supervisors_tie = ties[1];
    store->key = key;
}

void keeper_finish(void)
{
    if (supervisors_tie >= 0 && !shutdown(supervisors_tie, SHUT_WR))
        recv(supervisors_tie, &(char){0}, 1, 0);
}
