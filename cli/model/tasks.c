#include "cli/model/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

char *tasks_read(char *bytes, size_t room, const char *format, ...)
{
    char path[96];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, bytes, room - 1);
    if (fd >= 0)
        close(fd);
    bytes[size > 0 ? size : 0] = '\0';
    return bytes;
}

/* The rest of the line, or "". */
static const char *field(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : "";
}

/* The last one of its line. */
static uint64_t number(const char *text, const char *key, int base)
{
    uint64_t value = 0;
    for (char *at = (char *)field(text, key); *at == '\t';)
        value = strtoull(at + 1, &at, base);
    return value;
}

bool tasks_status(pid_t tid, struct task_status *status)
{
    /* Up to 65,536 groups come before the fields that matter most. */
    static char text[1 << 20];
    if (!*tasks_read(text, sizeof text, "/proc/%d/status", tid))
        return false;
    *status = (struct task_status){
        .state = *field(text, "\nState:\t"),
        .process = (pid_t)number(text, "\nTgid:", 10),
        .parent = (pid_t)number(text, "\nPPid:", 10),
        .tracer = (pid_t)number(text, "\nTracerPid:", 10),
        .inner_tid = (pid_t)number(text, "\nNSpid:", 10) ?: tid,
        .uid = (uid_t)number(text, "\nUid:", 10),
        .seccomp_mode = (int)number(text, "\nSeccomp:", 10),
        .seccomp_filters = (int)number(text, "\nSeccomp_filters:", 10),
        .has_shadow_stack = !strncmp(field(text, "\nx86_Thread_features:\t"), "shstk", 5),
        .blocked_signals = number(text, "\nSigBlk:", 16),
        .caught_signals = number(text, "\nSigCgt:", 16),
    };
    const char *name = field(text, "Name:\t");
    snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    return true;
}

/* The file has "running", or the number, six arguments if that is not -1, the stack and the code.
 */
struct sighting tasks_sight(pid_t tid)
{
    char text[256], *at;
    struct sighting seen = {.call = NO_CALL};
    long call = strtol(tasks_read(text, sizeof text, "/proc/%d/syscall", tid), &at, 10);
    if (at == text)
        return seen;
    seen.call = call;
    for (size_t i = 0; call >= 0 && i < 6; i++) {
        uint64_t argument = strtoull(at, &at, 16);
        if (i < sizeof seen.arguments / sizeof *seen.arguments)
            seen.arguments[i] = argument;
    }
    seen.stack = strtoull(at, &at, 16);
    seen.code = strtoull(at, &at, 16);
    return seen;
}

struct task_times tasks_times(pid_t tid)
{
    enum { FIELDS_BEFORE_USER_TIME = 12, NS_PER_TICK = 10000000 };
    char text[1024], *at = tasks_read(text, sizeof text, "/proc/%d/task/%d/schedstat", tid, tid);
    struct task_times times = {0};
    times.cpu_ns = strtoull(at, &at, 10);
    times.runnable_ns = strtoull(at, &at, 10);
    times.turns = strtoull(at, &at, 10);
    if (times.cpu_ns)
        return times;
    /* Not every kernel keeps those. */
    at = strrchr(tasks_read(text, sizeof text, "/proc/%d/task/%d/stat", tid, tid), ')');
    for (int i = 0; at && i < FIELDS_BEFORE_USER_TIME; i++)
        at = strchr(at + 1, ' ');
    for (int i = 0; at && i < 2; i++)
        times.cpu_ns += strtoull(at, &at, 10) * NS_PER_TICK;
    return times;
}

uint64_t tasks_robust_list(pid_t tid)
{
    void *head = NULL;
    size_t size;
    return syscall(SYS_get_robust_list, tid, &head, &size) ? 0 : (uintptr_t)head;
}

static struct pid_list numbers_in(const char *path)
{
    struct pid_list list = {0};
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        pid_t *larger = pid > 0 ? reallocarray(list.pids, list.count + 1, sizeof pid) : NULL;
        if (larger)
            (list.pids = larger)[list.count++] = pid;
    }
    if (folder)
        closedir(folder);
    return list;
}

struct pid_list tasks_threads(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return numbers_in(path);
}

struct pid_list tasks_processes(void)
{
    return numbers_in("/proc");
}
