#include "cli/cmd/attach/request.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/cmd/attach/backtrace.h"
#include "cli/cmd/attach/borrow.h"
#include "common/format/catalog.h"

enum { NO_OP = -1 };

/* For a call whose function has jumped on to one without a name, or was not libc's. */
static const struct {
    uint16_t call, op;
} ops_of_calls[] = {
#define SAME(name)                                                                                 \
    {                                                                                              \
        SYS_##name, CATALOG_##name                                                                 \
    }
    SAME(read),
    SAME(write),
    SAME(readv),
    SAME(writev),
    SAME(recvfrom),
    SAME(recvmsg),
    SAME(sendto),
    SAME(sendmsg),
    SAME(accept),
    SAME(accept4),
    SAME(connect),
    SAME(ppoll),
    SAME(wait4),
    SAME(waitid),
    SAME(flock),
    SAME(fcntl),
    SAME(fsync),
    SAME(openat),
    SAME(epoll_pwait),
    SAME(clock_nanosleep),
    SAME(nanosleep),
    SAME(io_getevents),
    SAME(io_uring_enter),
    SAME(semtimedop),
#undef SAME
    {SYS_futex, CATALOG_futex_wait},
    {SYS_pselect6, CATALOG_pselect},
    {SYS_rt_sigtimedwait, CATALOG_sigtimedwait},
    {SYS_restart_syscall, CATALOG_futex_wait},
};

struct naming {
    uint64_t code;
    int op;
};

static bool name_if_in_catalog(const char *name, uint64_t address, uint64_t size, void *context)
{
    struct naming *naming = context;
    const struct catalog_row *row = naming->code - address < size ? catalog_find(name) : NULL;
    if (!row || row->group == GROUP_NONE)
        return false;
    naming->op = row->base;
    return true;
}

/* The outermost of libc's functions is the one that the program called. */
static void find_call(struct host *host, const struct sighting *seen, struct attach_thread *thread)
{
    struct backtrace trace;
    backtrace_take(&trace, host, seen, NULL);
    struct naming naming = {.op = NO_OP};
    unsigned depth = 0;
    for (; depth < trace.depth && trace.frames[depth].module == host->libc; depth++) {
        naming.code = trace.frames[depth].code;
        /* One of stdio's stands for the call beneath it. */
        if (naming.op == NO_OP || catalog_rows[naming.op].group == GROUP_WAIT)
            host_visit_symbols(host->libc, name_if_in_catalog, &naming);
    }
    while (depth < trace.depth && host->library && trace.frames[depth].module == host->library)
        depth++;
    thread->site = depth && depth < trace.depth ? trace.frames[depth].code + 1 : 0;
    thread->op = naming.op;
    for (size_t i = 0; thread->op == NO_OP && i < sizeof ops_of_calls / sizeof *ops_of_calls; i++)
        if (ops_of_calls[i].call == seen->call)
            thread->op = catalog_rows[ops_of_calls[i].op].base;
    thread->object = seen->arguments[0];
}

static bool describe_thread(struct host *host, pid_t tid, struct attach_thread *thread)
{
    struct task_status status;
    if (!tasks_status(tid, &status) || strchr("ZX", status.state))
        return false;
    *thread = (struct attach_thread){
        .tid = status.inner_tid,
        .op = NO_OP,
        .runnable_ns = tasks_times(tid).runnable_ns,
        .takes_samples = (tid == host->pid || tasks_robust_list(tid)) &&
                         !(status.blocked_signals >> (ATTACH_TIMER_SIGNAL - 1) & 1)};
    memcpy(thread->name, status.name, sizeof thread->name);
    struct sighting seen = tasks_sight(tid);
    if (seen.call != NO_CALL)
        find_call(host, &seen, thread);
    return true;
}

static void write_parts(FILE *out, struct host *host, struct attach_request *head,
                        const struct filter_list *filters)
{
    borrow_await_resumption();
    fseek(out, sizeof *head, SEEK_SET);
    struct pid_list threads = tasks_threads(host->pid);
    struct attach_thread thread;
    for (size_t i = 0; i < threads.count; i++)
        if (describe_thread(host, threads.pids[i], &thread))
            head->thread_count += (uint32_t)fwrite(&thread, sizeof thread, 1, out);
    free(threads.pids);
    head->filter_count = filters->count;
    if (filters->size)
        fwrite(filters->bytes, 1, filters->size, out);
    for (char **variable = environ; *variable; variable++)
        if (!strncmp(*variable, "CPROF_", strlen("CPROF_")))
            fwrite(*variable, 1, strlen(*variable) + 1, out);
    fputc('\0', out);
    rewind(out);
    fwrite(head, sizeof *head, 1, out);
}

int request_write(struct host *host, struct attach_request head, const struct filter_list *filters)
{
    int fd = memfd_create("cprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    FILE *out = fd < 0 ? NULL : fdopen(dup(fd), "w");
    if (out) {
        snprintf(head.version, sizeof head.version, "%s", CPROF_VERSION);
        write_parts(out, host, &head, filters);
        if (!fclose(out) && !fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_WRITE))
            return fd;
    }
    close(fd);
    return -1;
}
