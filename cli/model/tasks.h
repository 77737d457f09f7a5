/* What /proc tells of processes and threads. None of this disturbs them. */
#ifndef CPROF_CLI_MODEL_TASKS_H
#define CPROF_CLI_MODEL_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct task_status {
    char name[16];
    char state; /* R, S, D, T, Z, … */
    pid_t process, parent, tracer;
    pid_t inner_tid; /* in its own pid namespace */
    uid_t uid;
    int seccomp_mode, seccomp_filters;
    bool has_shadow_stack;
    uint64_t blocked_signals, caught_signals;
};

/* False if there is no such thread. For one thread of the command at a time. */
bool tasks_status(pid_t tid, struct task_status *status);

enum { NO_CALL = -1 };

/* Where a thread is. */
struct sighting {
    long call; /* the system call's number, or NO_CALL */
    uint64_t arguments[5];
    uint64_t stack, code; /* 0 while it runs */
};

struct sighting tasks_sight(pid_t tid);

struct task_times {
    uint64_t cpu_ns, runnable_ns, turns;
};

struct task_times tasks_times(pid_t tid);

/* libc registers one, within its record of the thread, for each that it starts. Else 0. */
uint64_t tasks_robust_list(pid_t tid);

struct pid_list {
    pid_t *pids; /* to be freed */
    size_t count;
};

struct pid_list tasks_threads(pid_t pid);
struct pid_list tasks_processes(void);

/* Reads the start of a file as a string, which is empty on failure. */
char *tasks_read(char *bytes, size_t room, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
