#include "cli/cmd/attach/seccomp.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/cmd/attach/borrow.h"
#include "common/base/filter_walk.h"

#define REMEDY "start it under 'cprof run', which sees the filter as it is installed"
#define UNREADABLE                                                                                 \
    "it has a seccomp filter, which only root outside any sandbox can read; attach as root on "    \
    "the host, or " REMEDY
#define UNLIKE "its threads have different seccomp filters; " REMEDY

/* Those of a stop, an errand, the loader, and the library until it has the filters. */
static const struct needed_call {
    const char *name;
    uint16_t number;
    bool may_fail;
} needed_calls[] = {
#define NEED(name, may_fail)                                                                       \
    {                                                                                              \
#name, SYS_##name, may_fail                                                                \
    }
    NEED(restart_syscall, false),
    NEED(rt_sigreturn, false),
    NEED(tgkill, false),
    NEED(rt_sigprocmask, false),
    NEED(close, false),
    NEED(getpid, false),
    NEED(gettid, false),
    NEED(socketpair, true),
    NEED(recvmsg, true),
    NEED(openat, true),
    NEED(read, true),
    NEED(pread64, true),
    NEED(fstat, true),
    NEED(newfstatat, true),
    NEED(mmap, true),
    NEED(mprotect, true),
    NEED(munmap, true),
    NEED(madvise, true),
    NEED(brk, true),
    NEED(futex, true),
    NEED(flock, true),
    NEED(prlimit64, true),
    NEED(getrandom, true),
    NEED(fcntl, true),
    NEED(clock_gettime, true),
#undef NEED
};

/* NULL if it allows them all. */
static const char *forbidden_call(const struct sock_filter *rules, unsigned length)
{
    static struct filter_accumulator room[BPF_MAXINSNS];
    for (size_t i = 0; i < sizeof needed_calls / sizeof *needed_calls; i++) {
        struct filter_walk walk = {room, length, machine.audit, needed_calls[i].may_fail};
        if (!filter_always_harmless(rules, &walk, needed_calls[i].number))
            return needed_calls[i].name;
    }
    return NULL;
}

/* Returns whether the kernel has shown them. */
static bool read_filters(pid_t tid, struct filter_list *filters)
{
    static struct sock_filter rules[BPF_MAXINSNS];
    FILE *out = open_memstream(&filters->bytes, &filters->size);
    if (!out)
        return false;
    for (long length;
         (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, (long)filters->count, rules)) > 0;
         filters->count++) {
        fwrite(&(uint64_t){(uint64_t)length}, sizeof(uint64_t), 1, out);
        fwrite(rules, sizeof *rules, (size_t)length, out);
    }
    bool is_all = errno == ENOENT;
    return !fclose(out) && is_all && filters->count;
}

static bool judge(struct host *host, const struct filter_list *filters)
{
    for (const char *at = filters->bytes; at < filters->bytes + filters->size;) {
        uint64_t length;
        memcpy(&length, at, sizeof length);
        const struct sock_filter *rules = (const void *)(at + sizeof length);
        const char *name = forbidden_call(rules, (unsigned)length);
        if (name)
            return host_fail(host, "its seccomp filter forbids %s, which attaching needs; " REMEDY,
                             name);
        at = (const char *)(rules + length);
    }
    return true;
}

/* A filter that a container's runtime has laid on all of its processes is ours as well, and this
 * command makes the same calls. */
static bool are_our_own(const struct task_status *theirs)
{
    struct task_status ours, first;
    return tasks_status(getpid(), &ours) && tasks_status(1, &first) && theirs->seccomp_filters &&
           ours.seccomp_filters == theirs->seccomp_filters &&
           first.seccomp_filters == theirs->seccomp_filters;
}

/* Returns whether all threads are confined alike. */
static bool strictest_status(const struct host *host, struct task_status *strictest)
{
    struct pid_list threads = tasks_threads(host->pid);
    struct task_status status;
    bool are_alike = tasks_status(host->tid, strictest);
    for (size_t i = 0; i < threads.count; i++) {
        if (!tasks_status(threads.pids[i], &status) || strchr("ZX", status.state))
            continue;
        are_alike &= status.seccomp_filters == strictest->seccomp_filters &&
                     status.seccomp_mode == strictest->seccomp_mode;
        if (status.seccomp_mode == SECCOMP_MODE_STRICT || !strictest->seccomp_mode)
            *strictest = status;
    }
    free(threads.pids);
    return are_alike;
}

static bool are_same(const struct filter_list *a, const struct filter_list *b)
{
    return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

/* Reads and judges a stopped thread's filters, and lets it go. Even going on with its wait can take
 * a system call that they forbid. */
static bool examine_thread(struct host *host, struct borrowed *thread, struct filter_list *filters,
                           const struct filter_list *expected)
{
    bool is_safe = !read_filters(thread->tid, filters) ? host_fail(host, UNREADABLE)
                   : expected ? are_same(filters, expected) || host_fail(host, UNLIKE)
                              : judge(host, filters);
    if (!is_safe)
        machine_avoid_restart_call(&thread->state.general, thread->code);
    borrow_return(thread, 0);
    return is_safe;
}

/* Threads can have as many filters, and yet other ones. Those that a stop would disturb are taken
 * on trust. */
static bool examine_threads(struct host *host, struct filter_list *filters)
{
    static struct borrowed thread;
    struct safe_point_rules rules;
    safe_point_prepare(&rules, host, ERRAND_NOTHING);
    bool is_safe = borrow_thread(&thread, &rules) && examine_thread(host, &thread, filters, NULL);
    pid_t first = thread.tid;
    struct pid_list threads = tasks_threads(host->pid);
    for (size_t i = 0; is_safe && i < threads.count; i++) {
        struct filter_list others = {0};
        if (threads.pids[i] != first && borrow_this_thread(&thread, &rules, threads.pids[i]))
            is_safe = examine_thread(host, &thread, &others, filters);
        free(others.bytes);
    }
    free(threads.pids);
    return is_safe;
}

bool seccomp_examine(struct host *host, struct filter_list *filters)
{
    struct task_status status = {0};
    bool are_alike = strictest_status(host, &status);
    if (status.seccomp_mode == SECCOMP_MODE_STRICT)
        return host_fail(host,
                         "it is in seccomp's strict mode, which allows none of cprof's system "
                         "calls; start it under 'cprof run'");
    if (!are_alike)
        return host_fail(host, UNLIKE);
    if (!status.seccomp_mode || are_our_own(&status))
        return true;
    if (geteuid() || prctl(PR_GET_SECCOMP))
        return host_fail(host, UNREADABLE);
    return examine_threads(host, filters);
}
