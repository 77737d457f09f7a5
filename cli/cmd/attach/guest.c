#include "cli/cmd/attach/guest.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cli/cmd/attach/errand.h"
#include "common/base/nanoseconds.h"
#include "common/format/attach.h"

enum { MOST_DESCRIPTORS = 2 };

static struct errand errand;

/* Descriptors go through a socket pair of the host's, so that it need not be able to see or to open
 * their files. */
struct parcel {
    struct msghdr header;
    struct iovec span;
    struct control {
        struct {
            size_t length;
            int level, type;
        } header; /* a struct cmsghdr, without its flexible member */
        int descriptors[MOST_DESCRIPTORS];
    } control;
    int pair[2];
    char byte;
};

static struct parcel empty_parcel(struct parcel *place, size_t count)
{
    return (struct parcel){
        .header = {.msg_iov = &place->span,
                   .msg_iovlen = 1,
                   .msg_control = &place->control,
                   .msg_controllen = CMSG_SPACE(count * sizeof(int))},
        .span = {&place->byte, 1},
        .control = {{CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}, {-1, -1}},
        .pair = {-1, -1}};
}

/* Adds a step whose argument at `index` is whatever the descriptor is by then. */
static struct errand_step *add_using(struct errand_step step, int *descriptor, size_t index)
{
    struct errand_step *next = &errand.block.steps[errand.step_count + 1];
    errand_add_exchange(&errand, descriptor, &next->arguments[index], sizeof *descriptor);
    return errand_add(&errand, step);
}

static void add_close(int *descriptor)
{
    add_using((struct errand_step){.function = errand.syscall, .arguments = {SYS_close}},
              descriptor, 1);
}

/* The errand pauses for send_parcel(). Without that, the descriptors that arrive are -1. */
static struct parcel *add_receiving(size_t count)
{
    struct parcel *parcel = errand_room(&errand, sizeof *parcel);
    *parcel = empty_parcel((struct parcel *)errand_address(&errand, parcel), count);
    ERRAND_SYSCALL(&errand, SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0,
                   errand_address(&errand, parcel->pair));
    errand_add_pause(&errand);
    struct errand_step *receive = add_using(
        (struct errand_step){.function = errand.syscall,
                             .arguments = {SYS_recvmsg, 0, errand_address(&errand, &parcel->header),
                                           MSG_DONTWAIT | MSG_CMSG_CLOEXEC}},
        &parcel->pair[0], 1);
    add_close((int *)&receive->arguments[1]);
    add_close(&parcel->pair[1]);
    return parcel;
}

static bool send_parcel(struct host *host, const struct parcel *theirs, const int *descriptors,
                        size_t count)
{
    if (theirs->pair[1] < 0)
        return host_fail(host, "it cannot make a socket pair, to be handed the profile: it is out "
                               "of descriptors, or a seccomp filter forbids that");
    struct parcel ours = empty_parcel(&ours, count);
    memcpy(ours.control.descriptors, descriptors, count * sizeof *descriptors);
    int process = (int)syscall(SYS_pidfd_open, host->pid, 0);
    int socket = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, theirs->pair[1], 0);
    bool sent = socket >= 0 && sendmsg(socket, &ours.header, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
    if (!sent)
        host_fail(host,
                  "it cannot be handed a descriptor: %s; that takes Linux 5.6, a living first "
                  "thread and, in a container, CAP_SYS_PTRACE",
                  strerror(errno));
    close(socket);
    close(process);
    return sent;
}

/* Adds the dlopen and a pause after it. The name is to be written to *path. */
static struct errand_step *add_loading(const uint64_t functions[2], char **path)
{
    *path = errand_room(&errand, PATH_MAX);
    struct errand_step *load =
        ERRAND_CALL(&errand, functions[0], errand_address(&errand, *path), RTLD_NOW);
    ERRAND_CALL(&errand, functions[1], 0);
    errand_add_pause(&errand);
    /* A second dlerror frees the message. */
    ERRAND_CALL(&errand, functions[1], 0);
    return load;
}

static bool finish_loading(struct host *host, const struct errand_step *load, const char *remedy)
{
    if (!errand_run(&errand))
        return false;
    char reason[256] = "";
    bool loaded = load->function && load->result;
    for (size_t i = 0; load->function && !loaded && i < sizeof reason - 1; i++)
        if (!host_read(host, (uint64_t)load[1].result + i, &reason[i], 1) || !reason[i])
            break;
    if (load->function && !loaded)
        host_fail(host, "it cannot load cprof's library: %s; %s", reason,
                  strstr(reason, "static TLS")
                      ? "other libraries have used up that room, so start it under 'cprof run'"
                      : remedy);
    return errand_run(&errand) && loaded;
}

static bool load_by_path(struct host *host, const uint64_t functions[2], const char *library)
{
    char *path;
    if (!errand_begin(&errand, host, ERRAND_LOADS))
        return false;
    const struct errand_step *load = add_loading(functions, &path);
    snprintf(path, PATH_MAX, ATTACH_PATH_PREFIX "%s", library);
    return finish_loading(host, load, "make the library readable to its user");
}

static bool load_by_descriptor(struct host *host, const uint64_t functions[2], int library)
{
    char *path;
    if (!errand_begin(&errand, host, ERRAND_LOADS))
        return false;
    struct parcel *parcel = add_receiving(1);
    errand_add_pause(&errand);
    struct errand_step *load = add_loading(functions, &path);
    load->function = 0;
    add_close(&parcel->control.descriptors[0]);
    if (!errand_run(&errand))
        return false;
    bool sent = send_parcel(host, parcel, &library, 1);
    if (!errand_run(&errand))
        return false;
    snprintf(path, PATH_MAX, ATTACH_PATH_PREFIX "/proc/thread-self/fd/%d",
             parcel->control.descriptors[0]);
    load->function = sent ? functions[0] : 0;
    return finish_loading(host, load,
                          "it needs a /proc of its own, or the library at the same path as here, "
                          "and readable to its user");
}

static bool sees_same_file(const struct host *host, const char *library, int descriptor)
{
    char path[PATH_MAX + 32];
    struct stat ours, theirs;
    snprintf(path, sizeof path, "/proc/%d/root%s", host->tid, library);
    return !fstat(descriptor, &ours) && !stat(path, &theirs) && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

bool guest_load(struct host *host, const char *path)
{
    if (host->library)
        return true;
    const uint64_t functions[2] = {host_symbol(host->libc, "dlopen"),
                                   host_symbol(host->libc, "dlerror")};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return host_fail(host, "%s: %s", path, strerror(errno));
    bool is_seen = sees_same_file(host, path, descriptor);
    bool loaded = is_seen && load_by_path(host, functions, path);
    /* Its user may be able to read the file, and not to enter its folder. */
    if (!loaded && (!is_seen || strstr(host->problem, strerror(EACCES))))
        loaded = load_by_descriptor(host, functions, descriptor);
    close(descriptor);
    return loaded && host_read_modules(host);
}

/* With the slots restored, a thread that is still in the library is only moments from leaving it,
 * or from a real function's wait. */
static bool has_left_library(const struct host *host, pid_t tid, uint64_t earlier_cpu_ns)
{
    enum { AMPLE_CPU_NS = 2000000 };
    struct sighting seen = tasks_sight(tid);
    struct task_status status;
    if (seen.call != NO_CALL && dwfl_addrmodule(host->modules, seen.code) != host->library)
        return true;
    return tasks_times(tid).cpu_ns > earlier_cpu_ns + AMPLE_CPU_NS || !tasks_status(tid, &status) ||
           strchr("ZX", status.state);
}

bool guest_await_quiet(struct host *host)
{
    enum { NAP_NS = 500000, MOST_NAPS = 20000 };
    struct pid_list threads = tasks_threads(host->pid);
    uint64_t *cpu_ns = calloc(threads.count + 1, sizeof *cpu_ns);
    size_t done = 0;
    for (size_t i = 0; cpu_ns && i < threads.count; i++)
        cpu_ns[i] = tasks_times(threads.pids[i]).cpu_ns;
    for (int naps = 0; cpu_ns && done < threads.count && naps < MOST_NAPS;) {
        if (has_left_library(host, threads.pids[done], cpu_ns[done])) {
            done++;
        } else {
            nanoseconds_sleep(NAP_NS);
            naps++;
        }
    }
    free(cpu_ns);
    free(threads.pids);
    return done == threads.count ||
           host_fail(host, "a thread has not come back from an earlier attachment; try again");
}

static uint64_t find_entry(struct host *host)
{
    uint64_t entry = host_symbol(host->library, ATTACH_ENTRY);
    if (!entry)
        host_fail(host, "it has loaded another version of cprof's library; restart it");
    return entry;
}

bool guest_enter(struct host *host, int profile, int request, long *result)
{
    uint64_t entry = find_entry(host);
    if (!entry || !errand_begin(&errand, host, ERRAND_LOADS))
        return false;
    struct parcel *parcel = add_receiving(MOST_DESCRIPTORS);
    int *descriptors = parcel->control.descriptors;
    struct errand_step *call = &errand.block.steps[errand.step_count + 2];
    errand_add_exchange(&errand, &descriptors[0], &call->arguments[1], sizeof(int));
    add_using((struct errand_step){.function = entry,
                                   .arguments = {ATTACH_ENTER, [3] = errand.thread.seen.code}},
              &descriptors[1], 2);
    add_close((int *)&call->arguments[1]);
    add_close((int *)&call->arguments[2]);
    if (!errand_run(&errand))
        return false;
    bool sent = send_parcel(host, parcel, (int[]){profile, request}, MOST_DESCRIPTORS);
    if (!errand_run(&errand))
        return false;
    *result = call->result;
    return sent;
}

bool guest_leave(struct host *host)
{
    uint64_t entry = find_entry(host);
    if (!entry || !errand_begin(&errand, host, ERRAND_SIGNAL_SAFE))
        return false;
    ERRAND_CALL(&errand, entry, ATTACH_LEAVE);
    return errand_run(&errand);
}
