/* Stops a thread with ptrace at the first file that it opens, which is one of cprof's as it ends,
 * and has another thread make a pipe meanwhile. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile struct {
    pid_t tid;
    int is_traced, is_stopped, has_pipe;
} * shared;

static void await(const volatile int *flag)
{
    while (!*flag)
        usleep(1000);
}

static void *end_once_traced(void *unused)
{
    shared->tid = gettid();
    await(&shared->is_traced);
    usleep(5000); /* a shorter life's totals are not read */
    return unused;
}

static void be_the_program(void)
{
    pthread_t thread;
    int ends[2];
    alarm(30);
    pthread_create(&thread, NULL, end_once_traced, NULL);
    await(&shared->is_stopped);
    shared->has_pipe = pipe(ends) ? -1 : 1;
    pthread_join(thread, NULL);
    exit(0);
}

static void run_until_open(pid_t tid)
{
    struct __ptrace_syscall_info call = {0};
    while (call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr != SYS_openat)
        if (ptrace(PTRACE_SYSCALL, tid, 0, 0) || waitpid(tid, NULL, __WALL) != tid ||
            ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call) < 0)
            abort();
}

int main(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    alarm(30);
    if (!fork())
        be_the_program();
    await(&shared->tid);
    pid_t tid = shared->tid;
    if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) ||
        ptrace(PTRACE_INTERRUPT, tid, 0, 0) || waitpid(tid, NULL, __WALL) != tid)
        abort();
    shared->is_traced = 1;
    run_until_open(tid);
    shared->is_stopped = 1;
    await(&shared->has_pipe);
    int status;
    if (ptrace(PTRACE_DETACH, tid, 0, 0) || wait(&status) < 0 || status || shared->has_pipe < 0)
        abort();
    puts("stopped in an open, and another made a pipe");
    return 0;
}
