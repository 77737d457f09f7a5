#include "cli/cmd/attach/obstacles.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/image.h"
#include "common/format/attach.h"

#define YAMA_SETTING "kernel.yama.ptrace_scope"

static long yama_scope(void)
{
    char text[16];
    return strtol(tasks_read(text, sizeof text, "/proc/sys/kernel/yama/ptrace_scope"), NULL, 10);
}

/* The kernel opens a process's memory only to those who may trace it. */
static bool explain_denial(struct host *host)
{
    enum { YAMA_NEVER = 3 };
    long scope = yama_scope();
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", host->tid);
    struct stat status = {0};
    stat(path, &status);
    if (scope >= YAMA_NEVER)
        return host_fail(host, "Yama forbids all attaching until the next boot (" YAMA_SETTING
                               " is 3); start it under 'cprof run'");
    if (!geteuid())
        return host_fail(host, "root lacks CAP_SYS_PTRACE here, or a security module forbids it; "
                               "attach from the host, or give the container that capability");
    if (host->status.uid != geteuid())
        return host_fail(host, "it belongs to another user (uid %u); attach as root",
                         host->status.uid);
    if (status.st_uid != geteuid())
        return host_fail(host, "it is not dumpable, as after a change of user; attach as root");
    if (scope)
        return host_fail(host,
                         "Yama forbids it (" YAMA_SETTING " is %ld); attach as root, or run "
                         "'sudo sysctl " YAMA_SETTING "=0'",
                         scope);
    return host_fail(host,
                     "it has privileges that we lack, or a security module forbids it; attach "
                     "as root");
}

static bool check_tracers(struct host *host)
{
    struct pid_list threads = tasks_threads(host->pid);
    struct task_status status = {0}, tracer = {.name = "?"};
    for (size_t i = 0; i < threads.count && !status.tracer; i++)
        tasks_status(threads.pids[i], &status);
    free(threads.pids);
    if (!status.tracer)
        return true;
    tasks_status(status.tracer, &tracer);
    return host_fail(host, "another tracer has it, %s (pid %d); detach that first", tracer.name,
                     status.tracer);
}

static bool check_state(struct host *host)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", host->tid);
    if (host->pid == getpid() || host->pid == getppid())
        return host_fail(host, "it is this command; give the pid of another process");
    if (host->memory >= 0 && access(path, F_OK))
        return host_fail(host, "it is a thread of the kernel; perf can show what those do");
    if (!check_tracers(host) || (host->memory < 0 && !explain_denial(host)))
        return false;
    if (host->status.state == 'T')
        return host_fail(host, "it is stopped; continue it with 'kill -CONT %d'", host->pid);
    if (host->status.has_shadow_stack)
        return host_fail(host, "it has a shadow stack, which forbids borrowing a thread; start it "
                               "under 'cprof run'");
    return true;
}

static bool check_program(struct host *host, const char *library)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", host->tid);
    enum image_kind kind = image_examine(&(struct image_request){
        .folder = AT_FDCWD, .path = path, .working_folder = AT_FDCWD, .library = library});
    /* Its loader is not ours to judge, in another root. What it has mapped tells the rest. */
    if (kind != IMAGE_32_BIT && kind != IMAGE_FOREIGN && !host->libc)
        kind = host->loader ? IMAGE_OTHER_LIBC : IMAGE_STATIC;
    else if (kind != IMAGE_32_BIT && kind != IMAGE_FOREIGN)
        kind = host_symbol(host->libc, "_dl_find_object") ? IMAGE_FITS : IMAGE_OLD_GLIBC;
    return kind == IMAGE_FITS ||
           host_fail(host,
                     "%s; cprof needs a program that loads glibc 2.35 or later, so rebuild it "
                     "that way, or use perf or strace",
                     image_phrase(kind));
}

/* The library would say so too, but only once a thread had been borrowed. */
static bool check_library(struct host *host)
{
    char text[1 << 16];
    if (!host->library)
        return true;
    memset(text, 0, sizeof text);
    tasks_read(text, sizeof text, "/proc/%d/environ", host->tid);
    for (const char *at = text; *at && at < text + sizeof text - 1; at += strlen(at) + 1)
        if (!strncmp(at, "LD_PRELOAD=", strlen("LD_PRELOAD=")) && strstr(at, IMAGE_LIBRARY_NAME))
            return host_fail(host, OBSTACLES_PRELOADED);
    return true;
}

bool obstacles_check(struct host *host, const char *library)
{
    return check_state(host) && host_read_modules(host) && check_program(host, library) &&
           check_library(host);
}
